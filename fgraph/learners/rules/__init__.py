"""Rules: the full-information learners that run on each order, at each node of a flow, or on their own."""
