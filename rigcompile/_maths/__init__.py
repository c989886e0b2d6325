"""Vectors, rotations, transforms and curves, all with leading batch axes."""
