"""From past parts to a model."""
