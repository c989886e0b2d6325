"""A character as frozen data, with sampling and forward kinematics."""
