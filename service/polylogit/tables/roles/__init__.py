"""What each column is: a score, a category, the label, or something to leave out."""
