"""Model files to rigs, and back."""
