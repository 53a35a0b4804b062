"""What the notebooks call: a table made ready, the parts of a report, and its conclusion."""
