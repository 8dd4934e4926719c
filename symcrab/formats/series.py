"""Recorded motion or forces: a table with a column of times, and columns named after what a model can give."""

from __future__ import annotations

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from symcrab.errors import InputError, SymcrabWarning, suggest
from symcrab.formats.headers import Column, Header, Kind, unit_named
from symcrab.formats.records import records_under
from symcrab.formats.sheets import Cell, Row, Sheet, read_sheets
from symcrab.model.geometry import Array
from symcrab.model.units import to_si

_SEARCHED_ROWS = 50
_LONGEST_HEADER = 500
_PLAIN = "1"
# What a column may be in, where the model does not say.
_USUAL_UNITS = ("rad", "m", "rad/s", "m/s", "rad/s^2", "m/s^2", "N", "N m", "kg", "s", "W", "Pa", "A", "V")


class Signal(NamedTuple):
    """A number that a run has at each time. `name` is its header in a run's CSV, and `unit` is None if unknown."""

    name: str
    variable: str
    labels: tuple[str, ...]
    unit: str | None
    aliases: tuple[str, ...] = ()


class Series(NamedTuple):
    """`values` has shape (time, signal), in SI units, with NaN in its gaps. `headers` are as the source has them."""

    times: Array
    values: Array
    signals: list[Signal]
    headers: list[str]


class _Match(NamedTuple):
    signal: Signal
    column: Column  # whose unit is empty if the header has none
    unit: str  # in SI


_TIME = Signal("time", "time", (), "s", ("t", "timestamp", "elapsed time"))


def read_series(
    path: str | os.PathLike[str], signals: Sequence[Signal], wanted: Callable[[Signal, str], bool] | None = None
) -> Series:
    """Return the columns of a CSV, TSV or xlsx file that name `signals` and, with their header, are `wanted`."""

    def is_wanted(signal: Signal, header: str) -> bool:
        return wanted is None or signal is _TIME or wanted(signal, header)

    names = _Names([_TIME, *signals])
    sheet, at, headers = _find_header(path, names)
    place = f"{sheet.place} {sheet.rows[at].line}"
    matches: dict[str, _Match] = {}
    ignored = []
    for position, header in enumerate(headers):
        candidates = names.candidates(header)
        if not any(is_wanted(signal, header) for signal, _ in candidates):
            candidates = []
        if (match := _chosen(place, position, header, candidates)) is None or not is_wanted(match.signal, header):
            ignored += [header] if header and not wanted else []
        elif (first := matches.setdefault(match.signal.name, match)) is not match:
            raise InputError(f"{place}: the columns {first.column.header!r} and {header!r} mean the same; remove one")
    if _TIME.name not in matches:
        raise InputError(f'{place}: no column holds the time; call one "time (s)"')
    if len(matches) == 1:
        other = next((header for header in headers if header and header != matches[_TIME.name].column.header), "")
        remedy = suggest(re.sub(r" *\(.*", "", other), [(*signal.aliases, signal.name)[0] for signal in signals])
        which = "chosen column" if wanted else "column"
        raise InputError(f"{place}: no {which} names a coordinate, a speed, a point or a force of the model; {remedy}")
    if ignored:
        _warn(f"{place}: ignored, as unknown: {', '.join(map(repr, ignored[:20]))}; choose `columns` to leave them out")
    if bare := [each.column.header for each in matches.values() if not each.column.unit and each.signal.unit]:
        _warn(f"{place}: {', '.join(map(repr, bare[:20]))}: no unit is given, so SI units and radians are assumed")

    columns = {key: each.column._replace(unit=each.column.unit or each.unit) for key, each in matches.items()}
    kinds = {key: Kind((key,), each.unit, is_label=key == _TIME.name) for key, each in matches.items()}
    del matches[_TIME.name]
    times, values = [], []
    for record in records_under(Header(sheet, at, columns), kinds):
        if any(record.has(key) for key in matches):
            if (time := record.number(_TIME.name)) is None or time < 0:
                raise record.fault(_TIME.name, "needs a time of zero or more, counted from the start of the motion")
            times.append(time)
            values.append([record.number(key) for key in matches])
    table = np.array(values, dtype=float).reshape(len(times), len(matches))
    found = list(matches.values())
    return Series(np.array(times), table, [each.signal for each in found], [each.column.header for each in found])


class _Names:
    """Signals by every spelling, whatever its letter case and punctuation."""

    def __init__(self, signals: Sequence[Signal]) -> None:
        self._signals: defaultdict[str, list[Signal]] = defaultdict(list)
        for signal in signals:
            for spelling in {_folded(each) for each in (signal.name, *signal.aliases)}:
                self._signals[spelling].append(signal)

    def candidates(self, header: str) -> list[tuple[Signal, str]]:
        """Return each signal that a header starts with, longest name first, and the rest, which may be a unit."""
        header = header[:_LONGEST_HEADER]
        ends = [word.end() for word in re.finditer(r"[^\W_]+", header)][::-1]
        return [
            (signal, header[end:].lstrip(")]} _,:/-"))
            for end in ends
            for signal in self._signals.get(_folded(header[:end]), ())
        ]


def _folded(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _find_header(path: str | os.PathLike[str], names: _Names) -> tuple[Sheet, int, list[str]]:
    """Return the sheet and the row that name most signals, and its headers, with the units of a row under them."""
    scored = [
        (sum(bool(names.candidates(cell)) for cell in row.cells if isinstance(cell, str)), sheet, at)
        for sheet in read_sheets(path)
        for at, row in enumerate(sheet.rows[:_SEARCHED_ROWS])
        if len(row.cells) > 1
    ]
    if not any(score for score, _, _ in scored):
        raise InputError(f'{path}: no row has headers that symcrab knows; start with "time (s)" and a joint\'s name')
    _, sheet, at = max(scored, key=lambda each: each[0])
    headers = [str(cell) for cell in sheet.rows[at].cells]
    if at + 1 < len(sheet.rows) and _holds_units(units := sheet.rows[at + 1]):
        pairs = zip_longest(headers, [str(cell).strip("()[]{}") for cell in units.cells[: len(headers)]], fillvalue="")
        headers = [
            header if unit in ("", "-") or f"({unit})" in header else f"{header} ({unit})" for header, unit in pairs
        ]
        sheet = sheet._replace(rows=[row for row in sheet.rows if row.cells != units.cells])
    return sheet, at, headers


def _holds_units(row: Row) -> bool:
    def is_number(cell: Cell) -> bool:
        return isinstance(cell, float) or (cell != _PLAIN and bool(re.match(r"['\-+\N{MINUS SIGN} .,]*\d", cell)))

    return not any(map(is_number, row.cells)) and any(_unit_in(str(cell), ["s"]) for cell in row.cells if cell)


def _chosen(place: str, position: int, header: str, candidates: list[tuple[Signal, str]]) -> _Match | None:
    """Return the first signal that the header's unit suits, which tells `knee (deg)` from `knee (N m)`."""
    suited = []
    for signal, rest in candidates:
        if rest.strip("()[]{} ") in ("", "-", _PLAIN, "SI"):
            suited.append((rest, _Match(signal, Column(position, header, ""), signal.unit or _PLAIN)))
        elif units := _unit_in(rest, _USUAL_UNITS if signal.unit is None else [signal.unit]):
            suited.append((rest, _Match(signal, Column(position, header, units[0]), units[1])))
    if not suited:
        for signal, rest in candidates:
            if re.fullmatch(r"[(\[{][^()\[\]{}]*[)\]}]", rest) and (rest[0] != "[" or "[" not in header[: -len(rest)]):
                remedy = f"write it in {signal.unit} or a unit of that kind" if signal.unit else "leave the unit out"
                raise InputError(f"{place}, column {header!r}: {rest} is no unit of {signal.name}; {remedy}")
        return None
    rest, first = suited[0]
    alike = [each for other, each in suited if other == rest and each.signal.variable == first.signal.variable]
    exact = [each for each in alike if all(label in header for label in each.signal.labels)]
    if len(alike) > 1 and len(exact) != 1:
        raise InputError(
            f"{place}, column {header!r}: may be {alike[0].signal.name} or {alike[1].signal.name}; write one"
        )
    return exact[0] if exact else first


def _unit_in(text: str, kinds: Sequence[str]) -> tuple[str, str] | None:
    """Return a unit as it can be read, and the one among `kinds` that it converts to."""
    for spelling in _spellings(text):
        for kind in kinds:
            with suppress(ValueError):
                to_si(f"1 {spelling}", kind)
                return spelling, kind
    return None


def _spellings(text: str) -> Iterator[str]:
    text = re.sub(r"[ _]per[ _]", "/", text.strip("()[]{} ").removeprefix("in "))
    if text:
        # A spreadsheet may have changed the letter case, and a program's names have no slash.
        lower = re.sub(r"\b(m|k)?n(?=m?\b)", r"\1N", text.lower().replace("_", " "))
        yield from dict.fromkeys([unit_named(text), lower, lower.replace(" ", "/"), lower.replace("-", " ")])


def _warn(message: str) -> None:
    warnings.warn(message, SymcrabWarning, stacklevel=2)
