"""From a table and its roles to the rows that a model is fitted to."""
