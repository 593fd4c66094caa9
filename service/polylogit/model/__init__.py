"""Training a model, and everything that a trained model does."""
