"""Columns become a `Problem`. Each guess is one small function, and what was decided is data."""
