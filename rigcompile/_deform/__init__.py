"""Morphing and skinning: matrices to vertices."""
