"""Reading, merging, checking and playing .aff charts, and finding their beat."""
