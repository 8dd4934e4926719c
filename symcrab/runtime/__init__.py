"""Hand-written Cython that loops and records. It holds no equation."""
