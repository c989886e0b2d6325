"""The animation graph: times to poses."""
