"""A table of runs to make, as a person or a spreadsheet saved it: a column for each name, and a row for each run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from symcrab.errors import InputError
from symcrab.formats.headers import is_unit, unit_named
from symcrab.formats.records import decimal_mark_of, parsed_number
from symcrab.formats.sheets import Cell, Row, Sheet, read_sheets

_SEARCHED_ROWS = 20
_WITH_UNIT = re.compile(r"(.+?) ?[(\[]([^\[\]]+?)[)\]]")
_COMMENT = re.compile("#( |$)")  # not #N/A or #1
_IGNORED = re.compile(r"|#|unnamed: \d+|index|row|run|id|name|label|(note|comment|remark)s?", re.IGNORECASE)


class Column(NamedTuple):
    """Each of `values` is a text, such as "40 mm", and each of `places` starts a message about it."""

    name: str
    values: list[str]
    places: list[str]


def name_and_unit(header: str, known: Callable[[str], str | None]) -> tuple[str | None, str]:
    """Return the name in a header such as "base.z (mm)", as `known` spells it, and its unit."""
    if (name := known(header)) or not (parts := _WITH_UNIT.fullmatch(header)):
        return name, ""
    unit = unit_named(parts[2].removeprefix("in ")) if "(" not in parts[2] else parts[2]
    return known(parts[1]), "" if unit in ("1", "-") else unit


def is_ignored(header: str) -> bool:
    """Tell whether a column with a header that is no name of the model's only numbers the rows or remarks on them."""
    return bool(_IGNORED.fullmatch(header))


def read_run_table(
    path: str | os.PathLike[str], known: Callable[[str], str | None], remedy: Callable[[str], str]
) -> list[Column]:
    """Return the columns. `known` gives the proper spelling of a name, and `remedy` the advice for a wrong one."""
    known = cache(known)
    candidates = [(sheet, at) for sheet in read_sheets(path) for at in range(min(len(sheet.rows), _SEARCHED_ROWS))]
    if not candidates:
        raise InputError(f"{path}: is empty; write a header with the names to vary, and a row for each run")

    def merit(candidate: tuple[Sheet, int]) -> tuple[int, bool]:
        header, *rows = candidate[0].rows[candidate[1] :]
        names = sum(name_and_unit(str(cell), known)[0] is not None for cell in header.cells)
        return names, bool(names) and not any(any(row.cells[len(header.cells) :]) for row in rows)

    sheet, at = max(candidates, key=merit)
    header, *rows = sheet.rows[at:]
    rows = [row for row in rows if row.cells != header.cells and not _COMMENT.match(str(row.cells[0]))]
    named = {}
    for position, cell in enumerate(header.cells):
        name, unit = name_and_unit(str(cell), known)
        if name is not None:
            named[position] = (name, unit)
        elif not is_ignored(str(cell)):
            raise InputError(f"{sheet.place} {header.line}: {remedy(str(cell))}")
    if rows and (units := _units_in(rows[0], named)):
        named, rows = {at: (name, units.get(at, unit)) for at, (name, unit) in named.items()}, rows[1:]
    if not rows or not named:
        raise InputError(f"{sheet.place} {header.line}: needs names to vary, and under them a row for each run")
    for row in rows:
        _refuse_strays(sheet, header, row)
    cells = {at: [row.cells[at] if at < len(row.cells) else "" for row in rows] for at in named}
    mark = decimal_mark_of((cell for column in cells.values() for cell in column), sheet.delimiter)
    columns = []
    for position, (name, unit) in named.items():
        places = [f"{sheet.place} {row.line}, column {header.cells[position]!r}" for row in rows]
        values = [_value(cell, unit, mark, place) for cell, place in zip(cells[position], places, strict=True)]
        columns.append(Column(name, values, places))
    return columns


def _units_in(row: Row, positions: Collection[int]) -> dict[int, str]:
    """Return the unit of each column that has one, if the row holds nothing but units."""
    cells = {at: cell for at, cell in enumerate(row.cells) if at in positions and cell not in ("", "-", "[-]", "(-)")}
    return {at: unit_named(str(cell)) for at, cell in cells.items()} if all(map(is_unit, cells.values())) else {}


def _refuse_strays(sheet: Sheet, header: Row, row: Row) -> None:
    """Refuse a cell under no header, unless it is in the first column, where pandas and R number the rows."""
    for position, cell in enumerate(row.cells[1:], 1):
        if cell != "" and not any(header.cells[position : position + 1]):
            raise InputError(
                f"{sheet.place} {row.line}: {cell!r} stands under no header; name its column, or put quotation marks "
                "around a number with a decimal comma"
            )


def _value(cell: Cell, unit: str, decimal_mark: str | None, place: str) -> str:
    if cell == "":
        raise InputError(f"{place}: has no value; fill it in, or remove the row")
    if isinstance(cell, float):
        return f"{cell!r} {unit}".strip()
    if cell[0].isalpha():  # a word, such as a friction law
        return cell
    try:
        digits, written = parsed_number(cell, decimal_mark)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    return f"{digits} {written or unit}".strip()
