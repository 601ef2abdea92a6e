"""What staff see of a class's work: the review queue, insights, results, and where a grade has got to."""
