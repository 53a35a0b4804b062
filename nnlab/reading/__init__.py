"""Bytes become typed columns. Nothing here knows of a target. `grid` needs neither NumPy nor pandas."""
