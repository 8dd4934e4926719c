"""Tune parameters to an objective, or fit them to recorded data."""
