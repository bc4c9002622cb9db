"""Benchmarks: seeded trials, their rows, and the table and figure made of them."""
