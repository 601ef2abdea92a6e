"""The administrator's sign-in, people's data, and deleting what has expired."""
