"""Scores on their way to the gradebook: the outbox, the workers that empty it, and its log."""
