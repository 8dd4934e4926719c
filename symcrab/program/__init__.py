"""Kernels and Programs: naming, scheduling, pruning and operation counts. Knows no mechanics."""
