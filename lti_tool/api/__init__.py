"""/api/v1: marking for other programs, Moodle's Quiz among them. docs/api.md describes it."""
