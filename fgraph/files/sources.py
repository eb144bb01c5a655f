"""Opening an input file: the size limit, and one-line errors for whatever goes wrong."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 100_000_000


class InputError(ValueError):
    """A fault in an input file, worded for the person who supplied it."""


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Yield `path` as a local file, and put its name in front of every `InputError`."""
    file = Path(os.path.expanduser(path))
    try:
        if not os.path.isfile(file):
            raise InputError("this is a folder, not a file" if os.path.isdir(file) else "no such file")
        check_size(file.stat().st_size)
        yield file
    except InputError as error:
        raise ValueError(f"{os.fspath(path)}: {' '.join(str(error).split())}") from None
    except MemoryError:
        raise ValueError(f"{os.fspath(path)}: there is not enough memory to read this file") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn a parser's failure into an `InputError`; on damaged files they raise types of every sort."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        reason = "".join(filter(str.isprintable, str(error)[:200]))
        raise InputError(f"cannot be read as {kind} ({reason})") from error


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"its {size:,} bytes are above the limit of {MAX_BYTES:,}")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"its {count:,} rows are above the limit of {MAX_ROWS:,}")


def extension(file: Path) -> str:
    """The lower-case extension, looking through `.gz`."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


def content(file: Path) -> bytes:
    """The file's bytes, unpacked if its name ends in `.gz`."""
    if file.suffix.lower() != ".gz":
        with parsing("a file"):
            return file.read_bytes()
    with parsing("gzip"), file.open("rb") as packed, gzip.open(packed) as stream:
        stream.peek(1)  # rejects a file that is not gzip before its last bytes are believed
        packed.seek(-4, os.SEEK_END)
        declared = int.from_bytes(packed.read(4), "little")
    if declared > MAX_BYTES:
        raise InputError(f"it is cut short, or unpacks to more than the limit of {MAX_BYTES:,} bytes")
    unpacked = bytearray()
    with parsing("gzip"), gzip.open(file) as stream:
        while block := stream.read(1 << 24):
            unpacked += block
            check_size(len(unpacked))  # the declared size wraps around at 4 GiB
    return bytes(unpacked)
