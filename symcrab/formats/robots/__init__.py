"""Robot files of other programs: each reader gives a `Robot`, and `tables.py` makes a model of it."""
