"""The flipbook back end: one timing group for each drawing, shown in turn."""
