"""Advance a model one control period at a time, under commands from Python."""
