"""Choosing among models, and measuring them on held-out parts."""
