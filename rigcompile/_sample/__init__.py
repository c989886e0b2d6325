"""Choosing which poses to draw, when there are too few arcs for all of them."""
