"""Rosters, handouts, marks and sheets."""
