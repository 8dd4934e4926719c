"""The rows under a table's header, as texts and SI numbers, however a spreadsheet or a person spelt them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from symcrab.errors import InputError
from symcrab.formats.headers import Column, Header, Kind, find_header, is_unit, unit_named
from symcrab.formats.sheets import Cell, Row, read_sheets
from symcrab.model.units import to_si

_BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "#n/a", "nan", "null", "none", "missing"}
_NOT_DATA = re.compile(
    r".*\b(sub)?totals?\b.*|whole\b.*|(sum|all|mean|average|sd|[Σ∑]):?|#( .*)?", re.IGNORECASE
)  # as a row's label
_NUMBER = re.compile(r"([-+]?) ?([\d.,]*\d(?:[ '’]\d{3}[\d.,]*)*[.,]?)([eE][-+]?\d+)? ?(\D.*)?")  # noqa: RUF001
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Record:
    """One row. `place` names its file and line; `decimal_mark` is the table's, if its numbers show one."""

    place: str
    cells: Mapping[str, Cell]
    columns: Mapping[str, Column]
    kinds: Mapping[str, Kind]
    decimal_mark: str | None

    def has(self, key: str) -> bool:
        """Tell whether the row has a value of this kind."""
        return self.text(key).casefold() not in _BLANKS

    def text(self, key: str) -> str:
        """Return a cell as text. A whole number has no decimals, as a spreadsheet may have given it."""
        return re.sub(r"^(\d+)[.,]0*$", r"\1", str(self.cells.get(key, "")))

    def number(self, key: str) -> float | None:
        """Return a cell in SI units, or None if it is blank."""
        if not self.has(key):
            return None
        cell, unit = self.cells[key], str(self.kinds[key].unit)
        try:
            digits, written = (repr(cell), "") if isinstance(cell, float) else parsed_number(cell, self.decimal_mark)
            written = written or self.columns[key].unit or ("deg" if unit == "rad" else "")
            if not written:
                example = "g" if unit == "kg" else "mm"
                raise ValueError(f'{cell} has no unit; add one to the header, such as "({example})", or to the cell')
            return to_si(f"{digits} {written}", unit)
        except ValueError as error:
            raise self.fault(key, str(error)) from None

    def positive(self, key: str) -> float:
        """Return a cell that must be filled, and above zero, in SI units."""
        number = self.number(key)
        if number is None:
            raise self.fault(key, "has no value; fill it in")
        if number <= 0:
            raise self.fault(key, f"is {self.text(key)}, but must be above zero")
        return number

    def fault(self, key: str, problem: str) -> InputError:
        """Return the error for a cell."""
        column = f", column {self.columns[key].header!r}" if key in self.columns else ""
        return InputError(f"{self.place}{column}: {problem}")


def read_records(
    path: str | os.PathLike[str], kinds: Mapping[str, Kind], subject: set[str], chosen: Mapping[str, str]
) -> list[Record]:
    """Return the rows of the table in a CSV, TSV or xlsx file. `find_header` explains the other arguments."""
    return records_under(find_header(read_sheets(path), kinds, subject, chosen), kinds)


def records_under(header: Header, kinds: Mapping[str, Kind]) -> list[Record]:
    """Return the rows under a header."""
    sheet, columns = header.sheet, dict(header.columns)
    titles, *rows = sheet.rows[header.at :]
    rows = [row for row in rows if row.cells != titles.cells]
    measured = [key for key in columns if kinds[key].unit]

    def cells(row: Row) -> dict[str, Cell]:
        return {key: row.cells[at] if at < len(row.cells) else "" for key, (at, _, _) in columns.items()}

    if rows and any(is_unit(cells(rows[0])[key]) for key in measured):  # units on a row of their own
        units = cells(rows.pop(0))
        columns |= {
            key: columns[key]._replace(unit=unit_named(str(units[key]))) for key in measured if is_unit(units[key])
        }
    labels = [key for key in columns if kinds[key].is_label]
    rows = [row for row in rows if not any(_NOT_DATA.fullmatch(str(cells(row)[key])) for key in labels)]
    if not rows:
        raise InputError(f"{sheet.place} {titles.line}: there are no rows under this header; add them")
    _refuse_ragged(header, rows)
    mark = decimal_mark_of((cells(row)[key] for row in rows for key in measured), sheet.delimiter)
    return [Record(f"{sheet.place} {row.line}", cells(row), columns, kinds, mark) for row in rows]


def _refuse_ragged(header: Header, rows: list[Row]) -> None:
    """Refuse rows that a stray delimiter or quotation mark has shifted or swallowed."""
    sheet = header.sheet
    if sheet.delimiter is None:
        return
    width = len(sheet.rows[header.at].cells)
    usual = max(width, min(len(row.cells) for row in rows if len(row.cells) >= width or row is rows[0]))
    for row in rows:
        if any(row.cells[width:]) or (sheet.delimiter == "," and len(row.cells) > usual):
            raise InputError(
                f"{sheet.place} {row.line}: has {len(row.cells)} cells under {width} headers; a decimal comma, or a "
                f"{sheet.delimiter!r} in a text, needs quotation marks around its cell"
            )


def decimal_mark_of(cells: Iterable[Cell], delimiter: str | None) -> str | None:
    """Return the mark that the table's numbers use, judging by those that cannot be thousands."""
    marks = set()
    for cell in cells:
        if isinstance(cell, str) and (number := _NUMBER.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(number[2]):
            marks |= {_own_decimal_mark(number[2])} - {None}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return "." if delimiter == "," else None


def _own_decimal_mark(digits: str) -> str | None:
    marks = re.findall("[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else None


def parsed_number(cell: str, decimal_mark: str | None) -> tuple[str, str]:
    """Return a cell's number as Python spells it, and its unit."""
    number = _NUMBER.fullmatch(cell[:80].lstrip("'").replace("\N{MINUS SIGN}", "-"))
    if number is None:
        raise ValueError(f"cannot read {cell!r}; write one number, with its unit if the header has none")
    if re.match(r"[-/:.]", number[4] or ""):
        raise ValueError(f"{cell!r} is a date or a span; write one number, in a cell that is formatted for numbers")
    sign, digits, exponent, unit = number.groups("")
    mark = _own_decimal_mark(digits)
    if _MAYBE_THOUSANDS.fullmatch(digits):
        if decimal_mark is None:
            raise ValueError(
                f"{cell!r} may have decimals or thousands; write {digits.replace(str(mark), '')} or {digits}0"
            )
        mark = decimal_mark
    whole, _, fraction = digits.partition(mark or "\0")
    if not re.fullmatch(r"\d*|\d{1,3}([ '’.,]\d{3})+", whole) or not re.fullmatch(r"\d*", fraction):  # noqa: RUF001
        raise ValueError(f"cannot read {cell!r} as a number; check its decimal mark")
    return f"{sign}{re.sub(r'[^0-9]', '', whole) or 0}.{fraction}{exponent}", unit_named(unit)
