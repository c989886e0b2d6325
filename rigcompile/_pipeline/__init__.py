"""The pipeline: one module a stage. `compile.py` calls them in order, so start there."""
