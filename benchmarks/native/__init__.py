"""C and C++ that the benchmarks build, and the script that generates more."""
