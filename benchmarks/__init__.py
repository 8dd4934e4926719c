"""Speed, as ratios to peers measured in the same run on one thread. `python -m benchmarks` runs them all."""
