"""One module for each suite. Its `measure(run)` yields the rows of results."""
