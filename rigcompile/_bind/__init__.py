"""Binding: a scene's names resolved against its models, to give graphs and goals."""
