"""Programs as source text that needs no symcrab: C, NumPy and MATLAB."""
