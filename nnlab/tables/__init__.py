"""From a file as people save it to a typed table. `grid` needs neither NumPy nor pandas."""
