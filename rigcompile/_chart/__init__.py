"""The .aff format: segments to text, and text to what a player shows."""
