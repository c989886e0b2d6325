"""Inverse kinematics and its kin: poses to poses. Solvers turn joints and never move or scale them."""
