"""Alembic migrations. `python -m lti_tool.migrations "Add a column"` drafts the next one from the tables."""
