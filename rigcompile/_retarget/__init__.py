"""Playing one skeleton's clips on another."""
