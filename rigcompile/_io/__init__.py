"""Files: reading them, turning their bytes into text, and writing them safely."""
