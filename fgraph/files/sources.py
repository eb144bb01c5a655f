"""Opening an input file: its compression, the size limits, and one-line errors for whatever goes wrong."""

import bz2
import gzip
import lzma
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fgraph._checks import check_limit
from fgraph._errors import OptionError

FilePath = str | os.PathLike[str]

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 100_000_000


@contextmanager
def reading(path: FilePath) -> Iterator[tuple[str, bytes]]:
    """Yield a local file's extension and unpacked bytes, and put its name in front of every `ValueError`."""
    file = Path(os.path.expanduser(path))
    try:
        if not os.path.isfile(file):
            raise ValueError("this is a folder, not a file" if os.path.isdir(file) else "no such file")
        check_size(file.stat().st_size)
        yield _content(file)
    except ValueError as error:
        raise OptionError(f"{os.fspath(path)}: ", *(error.args if type(error) is OptionError else [error])) from None


@contextmanager
def parsing(*kind: object) -> Iterator[None]:
    """Name a parser's failure; on damaged files they raise types of every sort."""
    try:
        yield
    except (OptionError, MemoryError, ImportError):
        raise
    except Exception as error:
        reason = "".join(filter(str.isprintable, str(error)[:200]))
        raise OptionError("cannot be read as ", *kind, f" ({reason})") from error


def check_size(size: int, rows: int = 0) -> None:
    check_limit(size, "the number of bytes", MAX_BYTES)
    check_limit(rows, "the number of rows", MAX_ROWS)


def _content(file: Path) -> tuple[str, bytes]:
    unpackers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
    unpackers[".zst"] = partial(pa.CompressedInputStream, compression="zstd")
    suffix, unpacked = file.suffix.lower(), bytearray()
    if file.stem.endswith(".parquet") and suffix in (".gzip", ".snappy", ".zstd", ".brotli"):
        suffix = ".parquet"  # pandas' manual names a file after the codec inside it
    with parsing(f"a {suffix} file"), file.open("rb") as packed:
        if suffix not in unpackers:  # copying Parquet would cost as much as parsing it
            return suffix, pa.memory_map(str(file)).read_buffer() if suffix == ".parquet" else packed.read()
        stream = unpackers[suffix](packed)
        while block := stream.read(1 << 24):
            unpacked += block
            check_size(len(unpacked))
    return Path(stream.name if suffix == ".zip" else file.stem).suffix.lower(), bytes(unpacked)


def _only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise OptionError(f"the archive holds {len(names)} files; unpack the one to read")
    return archive.open(names[0])
