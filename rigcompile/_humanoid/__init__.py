"""Recognising a humanoid: which joint is which, and which way it stands."""
