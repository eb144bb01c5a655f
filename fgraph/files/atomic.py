"""Replacing a file in one step."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def resolved(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(name)))


@contextmanager
def replacing(name: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft of the same name in a scratch folder. The target changes only once the draft is on disk."""
    path = resolved(name)
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise ValueError(f"cannot write {os.fspath(name)}: it is not a file in a folder that exists")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fgraph-") as folder:
        draft = Path(folder, Path(name).name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
