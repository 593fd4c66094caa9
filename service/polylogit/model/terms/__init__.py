"""The terms of a stored model, in the words and units of its user."""
