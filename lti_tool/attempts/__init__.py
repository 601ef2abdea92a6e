"""A student's work: answers, where they stand, their totals, and the feedback that they may see."""
