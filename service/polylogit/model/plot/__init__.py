"""The picture of a model's boundary."""
