"""One section of a report in each file. It words and draws what was decided, and decides nothing."""
