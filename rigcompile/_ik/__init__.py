"""Inverse kinematics and its kin: poses to poses. `stack.py` has the order in which they apply."""
