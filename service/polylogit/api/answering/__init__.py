"""From a request for a prediction to its answer."""
