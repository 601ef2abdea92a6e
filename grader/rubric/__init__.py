"""Reading a model answer into a rubric, and finding its key information."""
