"""The comparison with the two papers, in docs/papers.md."""
