"""From an answer to its result: features, the network, the checks, the decision and the evidence."""
