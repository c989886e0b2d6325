"""Line drawings: vertices to segments."""
