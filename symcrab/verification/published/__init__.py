"""Mechanisms with published answers, built and run through the public interface."""
