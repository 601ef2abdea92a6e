"""Celery: the queue that carries wake-ups, the jobs they start, and the workers that run them."""
