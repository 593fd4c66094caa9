"""Control charts: whether the scores and the decisions of a line still behave as in training."""
