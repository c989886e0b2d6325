"""The scene as its author wrote it: its schema, the options laid over it, and its mistakes."""
