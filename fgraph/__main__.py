"""`python -m fgraph`."""

from fgraph.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
