"""Back ends: drawings to the files that a player loads."""
