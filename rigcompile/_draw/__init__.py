"""Line drawings: from skinned vertices to strokes of straight segments, in stage space.

`strokes` defines what a style is, and `styles` lists them. Nothing here knows a file format.
"""
