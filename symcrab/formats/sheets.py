"""The cells of a CSV, TSV or xlsx file, before anything is known of their meaning."""

from __future__ import annotations

import csv
import io
import itertools
import os
import unicodedata
import warnings
import zipfile
from pathlib import Path
from typing import NamedTuple

from symcrab.errors import InputError
from symcrab.formats.files import decoded, read_limited
from symcrab.limits import MAX_FILE_BYTES, MAX_TABLE_COLUMNS, MAX_TABLE_ROWS

Cell = str | float  # a workbook's numbers need no parsing

_DELIMITERS = ",;\t|"
_MOST_UNPACKED = 16 * MAX_FILE_BYTES


class Row(NamedTuple):
    """`line` counts from 1, as an editor or a spreadsheet does."""

    line: int
    cells: list[Cell]


class Sheet(NamedTuple):
    """Rows that are not blank. `place` starts a message about a row, such as "legs.csv: line"."""

    place: str
    rows: list[Row]
    delimiter: str | None


def read_sheets(source: str | os.PathLike[str]) -> list[Sheet]:
    """Return what may be the file's table: each sheet of a workbook, or a text split by each usual delimiter."""
    path = Path(os.path.expanduser(source))
    data = read_limited(path, str(path))
    if data.startswith(b"PK\3\4"):
        return _workbook(path, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: is an old .xls workbook, or has a password; save it as plain .xlsx or as CSV")
    text = decoded(data, str(path))
    return [Sheet(f"{path}: line", _split(path, text, delimiter), delimiter) for delimiter in _DELIMITERS]


def _split(path: Path, text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [_tidied(cell) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}: line {line}: {error}; check for a quotation mark that is never closed") from None
    return _not_blank(path, rows)


def _workbook(path: Path, data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MOST_UNPACKED:
            raise ValueError(f"it unpacks to over {_MOST_UNPACKED >> 20} MiB")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and validation rules, which do not matter here
            sheets = {}
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = sheet.iter_rows(max_col=MAX_TABLE_COLUMNS, values_only=True)
                filled = ((line, cells) for line, cells in enumerate(rows, 1) if cells.count(None) < len(cells))
                sheets[sheet.title] = [
                    Row(line, [_tidied(cell) for cell in cells])
                    for line, cells in itertools.islice(filled, MAX_TABLE_ROWS + 1)
                ]
    except Exception as error:  # zipfile and openpyxl raise many kinds
        raise InputError(f"{path}: cannot be read as a workbook ({error}); save it as .xlsx or as CSV") from None
    return [Sheet(f"{path}: sheet {title!r}, row", _not_blank(path, rows), None) for title, rows in sheets.items()]


def _tidied(cell: object) -> Cell:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    text = "" if cell is None else str(cell).replace("\N{MASCULINE ORDINAL INDICATOR}", "\N{DEGREE SIGN}")
    visible = "".join(each for each in text if unicodedata.category(each) != "Cf" and each != "\x1a")
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def _not_blank(path: Path, rows: list[Row]) -> list[Row]:
    rows = [row for row in rows if any(cell != "" for cell in row.cells)]
    if len(rows) > MAX_TABLE_ROWS:
        raise InputError(
            f"{path}: has more than {MAX_TABLE_ROWS} rows, which is the limit; split it by specimen, or thin it"
        )
    return rows
