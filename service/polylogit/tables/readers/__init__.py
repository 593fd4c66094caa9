"""From a file to a table: one module for each format, and what they share."""
