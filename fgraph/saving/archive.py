"""Saved files: a zip of header.json and .npy arrays. docs/saved-files.md gives the format."""

import io
import json
import os
import zipfile
from typing import Any

import numpy as np

from fgraph.files.atomic import replacing, resolved
from fgraph.saving.schema import UnknownTag, kind_of
from fgraph.saving.values import Decoder, Encoder

FORMAT, VERSION = "fgraph", 2


def save(value: Any, path: str | os.PathLike[str]) -> None:
    """Write a graph, result, basis, learner or live learner. An earlier file gives way only to one that loads.

    >>> import tempfile, fgraph as fg
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(fg.upper_bound(fg.batched(7, [3, 4])), f"{folder}/bound.fgraph")
    ...     round(load(f"{folder}/bound.fgraph").value, 6)
    5.0
    """
    if not kind_of(value):
        raise TypeError(f"save(value, path) takes a graph, result, basis or learner, not {type(value).__name__}")
    encoder = Encoder()
    content = {"format": FORMAT, "version": VERSION, "value": encoder.encode(value)}
    # JSON's escapes would merge two lone surrogates into another id.
    header = json.dumps(content, allow_nan=False, ensure_ascii=False).encode("utf-8", "surrogatepass")
    try:
        Decoder(lambda number: encoder.arrays[number].copy()).decode(json.loads(header)["value"])
    except Exception as error:
        raise ValueError(f"{path} was not written, because it could not be loaded again: {error}") from error
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), header)
        for number, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. No code in the file is run. A result is not verified until you call `verify`."""
    with resolved(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            header = json.loads(_member(archive, "header.json"))
            if header["format"] != FORMAT or header["version"] < 1:
                raise ValueError("its header is not ours")
            if header["version"] > VERSION:
                raise UnknownTag(f"format version {header['version']}")
            value = Decoder(lambda number: _array(_member(archive, f"{number}.npy"))).decode(header["value"])
            if not kind_of(value):
                raise ValueError("it holds no fgraph object")
            return value
        except UnknownTag as unknown:
            fault = f"holds {unknown}, newer than this fgraph; upgrade fgraph"
        except Exception as error:  # zip, JSON, numpy and our constructors each have their own kinds
            fault = f"is truncated, damaged or not a saved fgraph file ({type(error).__name__}: {error})"
    raise ValueError(f"{path} {fault}")


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading a whole member checks its CRC. Stored members cannot be larger than the file."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _array(data: bytes) -> Any:
    array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
