"""CSV and its relatives. The first rows show the dialect, and Arrow reads the rest."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile

import pyarrow as pa
from pyarrow import csv as arrow_csv

from qarp.data.readers.header import Known, Row, Top, find_header, is_comment, ragged, usual_width
from qarp.data.readers.sheet import Columns, Sheet, check_size, column_names
from qarp.data.readers.source import BLOCK_BYTES, blocks, head, stream_from
from qarp.data.rules.amounts import MIXED, Amounts, is_word
from qarp.data.rules.spelling import GAPS
from qarp.support import limits
from qarp.support.errors import InputError

SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the first: commas also turn up inside numbers
SPACES = " "
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES = 200
_TYPICAL_ROWS = 20
_LONGEST_LINE = 8_000_000


def read_delimited(
    file: pa.NativeFile, known: Known, separator: str | None = None, header: Row | None = None
) -> Sheet:
    """Read UTF-8 text. The separator and the header are worked out unless they are given."""
    lines = _first_lines(file)
    separator = separator or (_NO_SEPARATOR if _is_one_known_column(lines, known) else _find_separator(lines))
    if separator == SPACES:
        return read_delimited(_with_tabs(file), known, "\t")
    if any(f'{separator} "' in line for line in lines) and not header:
        # Arrow would take a quote after a space as part of the cell.
        file = as_csv(csv.reader(text_lines(file), delimiter=separator, skipinitialspace=True), separator)
        lines = _first_lines(file)
    rows, line_ends = _split(lines, separator)
    header, start, units = Top(header, 0) if header else find_header(rows, known)
    names = column_names(header or [""] * usual_width(rows))
    sample = [row for row in rows[start:] if len(row) == len(names)]
    offset = len("".join(lines[: line_ends[start - 1] if start else 0]).encode())
    if not names:
        raise InputError("the file is empty")
    if not any(len(row) == len(names) or any(row) for row in rows[start:]):
        raise InputError("there is a header, but no rows")
    _check_length(file, len(names))
    footer = _footer(file, separator, known) if len(names) > 1 else []
    rows_only = (offset, max(0, file.size() - offset - sum(map(len, footer))))
    decimal = Amounts.of(set(islice((cell for row in sample for cell in row[:200]), 2000))).mark
    marked = [] if decimal else _rows_with_marks(file, rows_only, separator, len(names))
    decimal = decimal or Amounts.of({cell for row in marked for cell in row}).mark
    typical = sample[:_TYPICAL_ROWS] + marked
    body = _Body(file, rows_only, separator, names, typical, decimal, known.keeps_rows and len(names) == 1)
    filled = [
        i for i, cells in enumerate(zip(header or [""] * len(names), *sample, strict=True)) if any(cells)
    ]
    skipped = {
        "above": sum(map(any, rows[:start])) - (bool(header) and start > 0),
        "below": sum(bool(line.strip()) for line in footer),
    }
    notes = [f"Skipped {n} line{'s' * (n > 1)} {side} the rows." for side, n in skipped.items() if n]
    padding = len(names) - 1 - max(filled, default=len(names) - 1)
    captions = dict(zip(names, units or (), strict=False))
    return Sheet(names, body.read, bool(header), decimal, padding, notes=tuple(notes), captions=captions)


def as_csv(rows: Iterable[Iterable[object]], separator: str = ",") -> pa.NativeFile:
    """Rows that another reader has split, in the form that this one takes."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return pa.BufferReader(text.getvalue().encode())


def text_lines(file: pa.NativeFile) -> Iterator[str]:
    return io.TextIOWrapper(stream_from(file, 0), encoding="utf-8")


def _first_lines(file: pa.NativeFile) -> list[str]:
    size = 1 << 16
    while size < min(file.size(), _LONGEST_LINE) and len(head(file, size).splitlines()) < 20:
        size *= 4
    lines = head(file, size).splitlines(keepends=True)
    if size < file.size():
        lines.pop()
        if not lines:
            raise InputError(f"this isn't a table: its first line is longer than {_LONGEST_LINE:,} bytes")
    if any(re.search(rb"[\x00-\x08]", line[:1000]) for line in lines[:_SAMPLE_LINES]):
        raise InputError("this isn't a table: it holds binary data")
    if not any(line.strip() for line in lines):
        raise InputError("the file is empty")
    return [line.decode() for line in lines[:_SAMPLE_LINES]]


def _split(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows, and the number of lines read by the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = [], []
    with suppress(csv.Error):  # a wrong separator can make a cell too long for the csv module
        for row in reader:
            rows.append([cell.strip() for cell in row])
            line_ends.append(reader.line_num)
    return rows, line_ends


def _spaced_cells(line: str) -> Row:
    if line.count('"') % 2:
        return line.split()  # the quote is part of a cell, as in 12"
    cells = []
    for position, piece in enumerate(line.split('"')):
        cells += [piece] if position % 2 else piece.split()
    return cells


def _is_one_known_column(lines: list[str], known: Known) -> bool:
    """Whether commas and spaces are part of the cells of a model's only column, as in `1,5` and `New York`."""
    if known.width != 1:
        return False
    cells = [line.strip().strip('"') for line in lines if line.strip()]
    if cells[0].casefold() in known.names or any(cell in known.values for cell in cells):
        return True
    amounts = Amounts.of(cell for cell in cells if cell not in GAPS)
    return bool((amounts.found & (known.decimal_commas | (amounts.units != ""))).all())


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    lines = [line for line in lines if line.strip(" \r\n") and not is_comment([line])] or lines

    def agreement(rows: list[Row]) -> float:
        width = usual_width(rows)
        return sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0

    text = "".join(lines)
    scores = {mark: agreement(_split(lines, mark)[0]) if mark in text else 0 for mark in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 0.5 or (best == "\t" and scores[best] < 1):
        spaced = agreement([_spaced_cells(line) for line in lines])
        if spaced > max(scores[best], 0.5):
            return SPACES
    return best if scores[best] else ","


def _with_tabs(file: pa.NativeFile) -> pa.NativeFile:
    data = bytearray()
    for line in text_lines(file):
        data += "\t".join(_spaced_cells(line)).encode() + b"\n"
    return pa.BufferReader(data)


def _footer(file: pa.NativeFile, separator: str, known: Known) -> list[bytes]:
    """Lines of prose after the last row, such as a source or a count of rows."""
    size = min(file.size(), 4096)
    lines = file.read_at(size, file.size() - size).splitlines(keepends=True)[1:]

    def is_prose(line: bytes) -> bool:
        text = line.decode().strip()
        one_cell = separator not in text and '"' not in text
        return not text or (one_cell and is_word(text) and " " in text and text not in known.values)

    return list(takewhile(is_prose, reversed(lines)))


def _rows_with_marks(file: pa.NativeFile, span: tuple[int, int], separator: str, width: int) -> list[Row]:
    """The first rows with a point between digits, and those with a comma: a sorted file may show neither until late."""
    comma = (b'"', rb'"[-0-9.]*[0-9],[0-9]') if separator == "," else (b",", rb",(?<=[0-9],)[0-9]")

    def lines_with(mark: bytes, pattern: bytes) -> Iterator[str]:
        search, end = re.compile(pattern).search, sum(span)
        for start in range(span[0], end, BLOCK_BYTES):
            block = file.read_at(min(BLOCK_BYTES, end - start), start)
            if mark in block and search(block):
                # A line that the block's edge has cut could show a mark that the whole line doesn't.
                whole = block.splitlines()[start > span[0] : -1 if start + BLOCK_BYTES < end else None]
                yield from (line.decode() for line in whole if search(line))

    searches = [(b".", rb"\.(?<=[0-9]\.)[0-9]"), comma]
    lines = [line for each in searches for line in islice(lines_with(*each), _TYPICAL_ROWS)]
    return [row for line in lines for row in _split([line], separator)[0] if len(row) == width]


def _check_length(file: pa.NativeFile, width: int) -> None:
    """Count lines before parsing them, unless the file is too small to pass a limit."""
    if file.size() > min(limits.ROWS * width, limits.CELLS):
        sampled = head(file, BLOCK_BYTES).count(b"\n") * file.size() / min(BLOCK_BYTES, file.size())
        if 2 * sampled > min(limits.ROWS, limits.CELLS / width):
            check_size(sum(block.count(b"\n") for block in blocks(file)) - 1, width)


def _may_be_codes(cells: list[str]) -> bool:
    """Digits of one length, of which a later one may start with a zero that matters."""
    present = [cell for cell in cells if cell not in GAPS]
    return len(present[0]) >= 4 and all(cell.isdigit() and len(cell) == len(present[0]) for cell in present)


@dataclass(frozen=True)
class _Body:
    file: pa.NativeFile
    span: tuple[int, int]  # offset and length
    separator: str
    names: tuple[str, ...]
    sample: list[Row]
    decimal: str | None
    blank_lines_are_rows: bool

    def read(self, wanted: Sequence[str], verbatim: Collection[str]) -> Columns:
        numeric = self._plainly_numeric() - set(verbatim)
        text = {name: pa.string() for name in wanted if name not in numeric}
        try:
            table = self._parse(wanted, dict.fromkeys(wanted, pa.float64()) | text, None)
        except pa.ArrowInvalid:
            table = self._parse_untidy(wanted, text)
        check_size(table.num_rows, len(self.names))
        last = str(table.columns[-1][-1].as_py()) if table.num_rows else ""
        if any(line.count(self.separator) == len(self.names) - 1 for line in last.splitlines()[1:]):
            raise InputError(f"a quote in row {table.num_rows:,} is never closed")
        return dict(zip(wanted, table.columns, strict=True))

    def _plainly_numeric(self) -> set[str]:
        if self.decimal == MIXED:
            return set()
        # Until the file shows its decimal mark, a point may be for thousands.
        fraction = f"(?:[0-9]*[{self.decimal}])?" if self.decimal else ""
        plain = re.compile(rf"-?{fraction}[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch
        columns = zip(self.names, *self.sample, strict=True)
        return {
            name
            for name, *cells in columns
            if any(map(plain, cells))
            and all(cell in GAPS or plain(cell) for cell in cells)
            and not _may_be_codes(cells)
        }

    def _parse_untidy(self, wanted: Sequence[str], types: dict[str, pa.DataType]) -> pa.Table:
        """Let columns with stray words become text, and pass over lines that aren't meant as rows."""
        faults = []

        def on_odd_row(row: arrow_csv.InvalidRow) -> str:
            text = row.text.strip(f" \t\x1a{self.separator}")
            if not text or is_comment([text]):
                return "skip"
            faults.append(ragged(row.actual_columns, row.expected_columns, row.text))
            return "error"

        try:
            return self._parse(wanted, types, on_odd_row)
        except pa.ArrowInvalid as error:
            if faults:
                raise faults[0] from error
            raise

    def _parse(self, wanted: Sequence[str], types: dict[str, pa.DataType], on_odd_row: object) -> pa.Table:
        # Each block makes an array per column, so a wide table needs large blocks.
        block = min(max(BLOCK_BYTES, len(self.names) << 14), 16 * BLOCK_BYTES)
        threads = on_odd_row is None and self.file.size() > block
        return arrow_csv.read_csv(
            self.file.get_stream(*self.span),
            arrow_csv.ReadOptions(column_names=self.names, block_size=block, use_threads=threads),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=not self.blank_lines_are_rows,
                invalid_row_handler=on_odd_row,
            ),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=wanted,
                null_values=list(GAPS),
                decimal_point="," if self.decimal == "," else ".",
            ),
        )
