"""Settling what the options leave open: the features, the terms and their penalties."""
