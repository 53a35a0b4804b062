"""Running notebooks and rendering them. Nothing here knows what they compute, or imports NumPy."""
