"""The `contour` style: the lines that an artist would draw. docs/drawing.md explains the method."""
