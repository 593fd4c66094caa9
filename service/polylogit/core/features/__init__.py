"""From scores to the terms that the model weighs."""
