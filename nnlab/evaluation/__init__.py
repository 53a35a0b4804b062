"""Splits, intervals and comparisons: the means by which a report checks its conclusion."""
