"""Reading tables, and saving and loading fgraph objects."""
