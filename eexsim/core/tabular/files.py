"""Opening a table file, whose kind is told by its first bytes and never by its name."""

from __future__ import annotations

import contextlib
import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import chardet
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.columns import key_of
from eexsim.core.tabular.dialects import read_astropy, read_dialect
from eexsim.core.tabular.latex import latex_as_text
from eexsim.core.tabular.text import parse_text

MAX_BYTES = 2**30
MAX_CELLS_PER_BYTE = 0.25  # of the limit, for Parquet, which can hold far more than its size

FITS_MAGIC = b"SIMPLE  ="
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_PLAIN = b"\t\n\r" + bytes(range(32, 127))
_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which could run code",
    (b"PK\x03\x04",): "a zip archive or a spreadsheet",
    (b"\xd0\xcf\x11\xe0",): "a spreadsheet",
    (b"\x89HDF",): "an HDF5 file",
    (b"SQLite format",): "an SQLite database",
    (b"%PDF", b"\x89PNG", b"\xff\xd8\xff"): "a document or a picture",
}


def read_table(
    path: str | Path,
    *,
    expect: Collection[str] = (),
    text: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
) -> pd.DataFrame:
    """Read a table, gzipped or not: delimited or aligned text, Parquet, or any of `dialects`.

    Args:
        expect: Likely column names. They tell the header from titles, units and comments.
        text: Columns that stay text whatever they hold, such as names. Both compare by `key_of`.
        max_bytes: Larger files are refused, before and after decompression.

    Returns:
        The table under the file's own column names. Its `attrs` may hold `preamble` (the text above
        the data), `malformed` (the numbers of the lines left out for having the wrong number of
        cells: report them), `meta`, `units` and `descriptions` (dictionaries).
    """
    return parse_table(read_bytes(path, max_bytes), str(path), expect, text, max_bytes)


def read_bytes(path: str | Path, max_bytes: int = MAX_BYTES) -> bytes:
    """A file's content, decompressed if it is gzipped."""
    try:
        size = Path(path).stat().st_size
        too_large = size > max_bytes
        with Path(path).open("rb") as file, memory_guard(path):  # a pipe has no size
            content = b"" if too_large else file.read(size or max_bytes + 1)
            if content.startswith(b"\x1f\x8b"):
                content = _gunzip(content, max_bytes)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EexsimError(f"{path}: cannot be read ({cause})") from None
    if too_large or len(content) > max_bytes:
        raise EexsimError(f"{path}: larger than the limit of {max_bytes / 2**20:.0f} MB. Split it.")
    return content


def _gunzip(content: bytes, max_bytes: int) -> bytes:
    """Stops just past `max_bytes`."""
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
        while unpacked.tell() <= max_bytes and unpacked.write(file.read(2**20)):
            pass
    return unpacked.getvalue()


def parse_table(
    content: bytes,
    source: str,
    expect: Collection[str] = (),
    text: Collection[str] = (),
    max_bytes: int = MAX_BYTES,
) -> pd.DataFrame:
    """`read_table` for content in memory; errors name `source`."""
    with memory_guard(source):
        if content.startswith(b"PAR1"):
            return _parquet(content, source, max_bytes)
        if content.startswith(FITS_MAGIC):
            return read_astropy(io.BytesIO(content), "fits", source)
        for magic, kind in _REFUSED.items():
            if content.startswith(magic):
                raise EexsimError(f"{source}: this is {kind}. Save the table as CSV or ECSV.")
        decoded = decode(content, source)
        if "\0" in decoded:
            raise EexsimError(f"{source}: not a text table. Save it as CSV, ECSV, Parquet or FITS.")
        if (table := read_dialect(decoded, source)) is not None:
            return table
        utf8 = (latex_as_text(decoded) or decoded).encode()
        del decoded
        if utf8 == content:  # a large file is then held only once
            utf8 = content
        return parse_text(utf8, source, set(map(key_of, expect)), set(map(key_of, text)))


@contextlib.contextmanager
def memory_guard(source: object) -> Iterator[None]:
    """Turn a lack of memory into a message."""
    try:
        yield
    except MemoryError:
        raise EexsimError(
            f"{source}: there is not enough memory to read it. Split it, or keep fewer columns."
        ) from None


def decode(content: bytes, source: str) -> str:
    """UTF-8, UTF-16 or Windows text, with plain newlines."""
    content = content.rstrip(b"\x1a")  # DOS's end of file
    encoding: str | None = "ascii"
    if content.translate(None, _PLAIN):
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"]
    if encoding is None:
        raise EexsimError(f"{source}: not a text table. Save it as CSV, in UTF-8.")
    text = content.decode(encoding, errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parquet(content: bytes, source: str, max_bytes: int) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        cells, limit = file.metadata.num_rows * len(file.schema), max_bytes * MAX_CELLS_PER_BYTE
        if cells > limit:
            raise EexsimError(
                f"{source}: {cells:,} cells, over the limit of {limit:,.0f}. Split it."
            )
        table = file.read().to_pandas()
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise EexsimError(f"{source}: a broken Parquet file ({error})") from None
    return table if isinstance(table.index, pd.RangeIndex) else index_to_columns(table)


def index_to_columns(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with its index as columns, unless they only count rows or repeat a column."""
    index = table.index
    counts_rows = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    return table.reset_index(drop=counts_rows or any(name in table for name in index.names))
