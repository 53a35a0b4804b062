"""From a file as people save it to a typed table. Only `frame` and `numbers` need NumPy or pandas."""
