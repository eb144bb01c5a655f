"""One module per program: its formulation, its result and its checker."""
