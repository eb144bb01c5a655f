"""Acyclic networks: their construction, longest paths and flows."""
