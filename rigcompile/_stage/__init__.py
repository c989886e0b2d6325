"""The players' camera and space, and where a figure stands in them."""
