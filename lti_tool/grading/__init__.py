"""Everything that uses the model: marking answers, calls from the API and the editor, checks, tests and regrades."""
