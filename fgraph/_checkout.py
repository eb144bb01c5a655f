"""Finds programs/ and solvers/ in a source tree that lacks the two symbolic links, as on Windows or from the sdist."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent
if not (_PACKAGE / "solvers").is_dir():
    sys.modules["fgraph"].__path__.append(str(_PACKAGE.parent))
