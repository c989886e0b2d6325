"""The scene: what the author asked for, checked and with its names resolved."""
