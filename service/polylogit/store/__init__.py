"""Versions and aliases on disk."""
