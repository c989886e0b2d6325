"""Rotations, transforms and the machinery that kernels run on."""
