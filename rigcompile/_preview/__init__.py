"""Pictures of a written chart."""
