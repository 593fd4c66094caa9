"""From a part's scores to accept, review or reject."""
