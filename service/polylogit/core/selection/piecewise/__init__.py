"""The search for piecewise terms, and for their blend with a polynomial."""
