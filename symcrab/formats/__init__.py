"""Readers and writers: model files and results."""
