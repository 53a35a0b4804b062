"""The maths, on plain arrays. Nothing here knows of files, figures or notebooks."""
