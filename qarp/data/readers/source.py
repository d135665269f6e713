"""A file or standard input as bytes, unpacked and within the size limit."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from qarp.support import limits
from qarp.support.errors import InputError

BLOCK_BYTES = 1 << 20
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_PACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def open_source(source: str) -> pa.NativeFile:
    """A file that can be read at any offset. One on disk stays there, so it costs no memory."""
    path = Path(source)
    if source == "-":
        if sys.stdin is None:
            raise InputError("it is closed")
        file = _gather(sys.stdin.buffer)
    elif path.is_dir():
        raise InputError("this is a folder; give a file in it")
    elif path.is_file():
        limits.check("bytes", path.stat().st_size, limits.FILE_BYTES)
        file = pa.OSFile(source)
    else:
        with path.open("rb") as pipe:
            file = _gather(pipe)
    for signature, unpack in _PACKERS.items():
        if re.match(signature, head(file, 16)):
            try:
                return _gather(unpack(stream_from(file, 0)))
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"the compressed file is damaged or cut short ({error})") from error
    return file


def _gather(stream: Any) -> pa.NativeFile:
    data, lines = bytearray(), 0
    while block := stream.read(BLOCK_BYTES):
        data += block
        limits.check("bytes once unpacked", len(data), limits.FILE_BYTES)
        lines += block.count(b"\n")
        limits.check("rows", lines - 1, limits.ROWS)
        if len(data) > BLOCK_BYTES and block.count(block[:1]) == BLOCK_BYTES:
            raise InputError("this isn't a table: it holds a megabyte of one repeated byte")
    return pa.BufferReader(data)


def head(file: pa.NativeFile, size: int) -> bytes:
    return bytes(file.read_at(min(size, file.size()), 0))


def stream_from(file: pa.NativeFile, offset: int) -> pa.NativeFile:
    return file.get_stream(offset, file.size() - offset)


def blocks(file: pa.NativeFile) -> Iterator[bytes]:
    for offset in range(0, file.size(), BLOCK_BYTES):
        yield file.read_at(BLOCK_BYTES, offset)


def as_utf8(file: pa.NativeFile) -> pa.NativeFile:
    if all(block.isascii() for block in blocks(file)):
        return file  # nothing to convert, so a large file needn't be held in memory
    from charset_normalizer import from_bytes

    text = from_bytes(head(file, file.size()), cp_isolation=ENCODINGS, threshold=10).best()
    if text is None:
        raise InputError(
            "this isn't a table: it is binary, or text in an unknown encoding (save it as UTF-8)"
        )
    return file if text.encoding == "utf_8" and not text.bom else pa.BufferReader(str(text).encode())
