"""Benchmarks on lab hosts. Every figure is a ratio to a baseline of the same run."""
