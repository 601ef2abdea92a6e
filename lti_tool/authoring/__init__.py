"""Making quizzes: editing, copying, importing and reusing questions."""
