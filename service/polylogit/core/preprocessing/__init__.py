"""What is learnt from the scores before the fit."""
