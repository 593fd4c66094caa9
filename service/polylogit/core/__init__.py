"""The mathematics, on float arrays only."""
