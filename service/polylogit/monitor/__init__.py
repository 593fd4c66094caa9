"""Watching a line against its training, and comparing two versions on its parts."""
