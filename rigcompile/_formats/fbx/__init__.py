"""Reading FBX 7, binary and ASCII."""
