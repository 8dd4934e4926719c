"""Programs in, text out; and the compile cache."""
