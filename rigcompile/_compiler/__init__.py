"""The pipeline, and the only package that sees every stage."""
