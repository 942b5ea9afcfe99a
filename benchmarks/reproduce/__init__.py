"""Rebuilds the figures and tables of the two papers: ``python -m benchmarks.reproduce DIR``."""
