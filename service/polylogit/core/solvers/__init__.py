"""Ways to the objective's minimum."""
