"""Holding table reports against independent arithmetic, on tables that nobody chose."""
