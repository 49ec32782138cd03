"""Benchmarks: `make bench-NAME` runs the package NAME."""
