"""Slow work in low-priority processes."""
