"""A circuit as an SVG diagram, folded to a width. Lengths are in pixels."""

import re

from markupsafe import Markup

from qarp.circuits.drawing import CONTROL, TARGET, Mark
from qarp.support.text import width_of
from qarp.support.words import counted

Column = list[Mark]

_MARGIN, _ROW, _BOX, _GAP, _BETWEEN_BANDS = 30, 32, 24, 7, 16
# Gates are set in a monospace font, so that a box fits any name.
_LETTER = 7.3
# After a Hebrew or Arabic name, the sign and number that follow would be drawn to its left.
_AFTER_RIGHT_TO_LEFT = re.compile(r"(?<=[\u0590-\u08ff])(?=[\]+·-])")
_MOST_WIRES = 32
_MOST_BANDS = 8


def diagram(columns: list[Column], qubits: int, width: int) -> Markup:
    """`columns` come from `columns_of`. The middle of a very long circuit is left out."""
    bands, most = _folded(columns, width), max(2, min(_MOST_BANDS, _MOST_WIRES // qubits))
    parts, top = [], 0
    for i, band in enumerate(bands):
        if i < most - 1 or i == len(bands) - 1:
            shapes = _band(band, qubits, continues=i < len(bands) - 1)
            parts.append(Markup('<g transform="translate(0 {})">{}</g>').format(top, shapes))
            top += qubits * _ROW + _BETWEEN_BANDS
        elif i == most - 1:
            hidden = sum(len(column) for skipped in bands[i:-1] for column in skipped)
            parts.append(_text(_MARGIN, top + 4, f"… {counted(hidden, 'gate')} not shown …", "remark"))
            top += _ROW
    used = max(map(_length, bands)) + 14
    return Markup(
        '<svg class="circuit" role="img" aria-label="Circuit diagram" viewBox="0 0 {0} {1}" width="{0}">{2}</svg>'
    ).format(used, top - _BETWEEN_BANDS, Markup().join(parts))


def _folded(columns: list[Column], width: int) -> list[list[Column]]:
    bands: list[list[Column]] = []
    free = 0
    for column in columns:
        needed = _column_width(column)
        if needed > free:
            bands.append([])
            free = width - _length([]) - 14
        bands[-1].append(column)
        free -= needed
    return bands


def _box_width(label: str) -> int:
    return 16 if label in (CONTROL, TARGET) else max(_BOX, round(_LETTER * width_of(label)) + 8)


def _column_width(column: Column) -> int:
    return _GAP + max(_box_width(label) for mark in column for label in mark.labels.values())


def _length(band: list[Column]) -> int:
    return _MARGIN + sum(map(_column_width, band))


def _level(wire: int) -> int:
    return wire * _ROW + _ROW // 2


def _band(band: list[Column], qubits: int, continues: bool) -> Markup:
    shapes, end = [], _length(band)
    for wire in range(qubits):
        shapes.append(_text(0, _level(wire), f"q{wire}", "remark"))
        shapes.append(Markup('<path class="wire" d="M{} {}H{}"/>').format(_MARGIN - 4, _level(wire), end - 4))
        if continues:
            shapes.append(_text(end, _level(wire) - 3, "…", "remark"))
    left = _MARGIN
    for column in band:
        width = _column_width(column)
        shapes += [_gate(mark, left + width / 2) for mark in column]
        left += width
    return Markup().join(shapes)


def _gate(mark: Mark, x: float) -> Markup:
    top, bottom = _level(mark.span[0]), _level(mark.span[-1])
    shapes = [Markup('<path d="M{} {}V{}"/>').format(x, top, bottom)] if bottom > top else []
    for wire, label in mark.labels.items():
        y = _level(wire)
        if label == CONTROL:
            shapes.append(Markup('<circle class="control" cx="{}" cy="{}" r="3.5"/>').format(x, y))
        elif label == TARGET:
            cross = Markup('<circle cx="{0}" cy="{1}" r="8"/><path d="M{0} {1}m-8 0h16m-8 -8v16"/>')
            shapes.append(cross.format(x, y))
        else:
            width = _box_width(label)
            box = Markup('<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="4"/>')
            shapes.append(box.format(mark.role, x - width / 2, y - _BOX // 2, width, _BOX))
            text = _text(x, y, _AFTER_RIGHT_TO_LEFT.sub("\u200e", label), "gate")
            shapes.append(Markup('<g font-family="ui-monospace, monospace">{}</g>').format(text))
    return Markup().join(shapes)


def _text(x: float, y: float, text: str, kind: str) -> Markup:
    return Markup('<text class="{}" x="{}" y="{}">{}</text>').format(kind, x, y + 4, text)
