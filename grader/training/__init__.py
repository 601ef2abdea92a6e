"""Training a model on marked answers."""
