"""A workbook's sheet as lines of CSV, so that one reader serves both."""

import csv
import io
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from typing import Any
lazy from xml.etree import ElementTree

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nnlab import limits
from nnlab.errors import InputError
from nnlab.names import as_text

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0"
# The cell, its column and its stored value. A formula that gives empty text has the type "str".
FORMULA = re.compile(
    rb'<c r="(([A-Z]+)\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
POINT_AND_THREE_DIGITS = re.compile(r"\W*\d{1,3}\.\d{3}\D{0,6}")
# What unpacking raises, according to where an archive is broken. XML's errors are SyntaxErrors.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, SyntaxError, KeyError)


@dataclass(frozen=True)
class Sheet:
    records: list[str]  # One for each line.
    notes: list[str]
    typed: set[int]  # The columns in which a number such as 2.750 is stored as text.


def read_sheet(raw: bytes, name: str, sheet: str | None) -> Sheet:
    is_excel = b"opendocument" not in raw[:100]
    try:
        uncalculated = _inspect(raw, name) if raw.startswith(ZIP) else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        visible = [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(each, load_merged_cells=is_excel) for each in ([sheet] if sheet else visible)]
    except InputError:
        raise
    except CalamineError as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    except DAMAGE:
        raise InputError(f"Cannot read {name} as a workbook: it is damaged. Save or download it again.") from None
    chosen, notes = _choose(sheets, name)
    if cell := uncalculated.get(chosen.name):
        remedy = "Open it in a spreadsheet, recalculate it and save it."
        raise InputError(f"{name}, cell {cell}: a formula has no stored value. {remedy}")
    rows = chosen.to_python()
    if is_excel:
        _unmerge(rows, chosen)
    top, _ = chosen.start or (0, 0)
    return Sheet([""] * top + _as_csv(rows), notes, _typed_columns(rows))


def _typed_columns(rows: list[list[Any]]) -> set[int]:
    texts = ((at, cell) for row in rows for at, cell in enumerate(row) if isinstance(cell, str))
    return {at for at, text in texts if POINT_AND_THREE_DIGITS.fullmatch(text)}


def _choose(sheets: list[CalamineSheet], name: str) -> tuple[CalamineSheet, list[str]]:
    if not sheets:
        raise InputError(f"{name} has no visible sheet.")
    # A cover sheet or a list of notes is not a table.
    tables = [each for each in sheets if each.width > 1 and each.height > 2]
    chosen = (tables or sheets)[0]
    limits.check_shape(chosen.height - 1, chosen.width, f"in {name}")
    if any(other.height > chosen.height for other in tables):
        raise InputError(
            f"{name} has tables on several sheets ({', '.join(each.name for each in tables)}), and the first "
            "is not the longest. Move the one that you mean to the front, or save it alone."
        )
    return chosen, [f"The workbook has several tables; this is the sheet “{chosen.name}”."] if len(tables) > 1 else []


def _unmerge(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """A cell that is merged downwards holds for each of its rows."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _as_csv(rows: list[list[Any]]) -> list[str]:
    records: list[str] = []
    cells = ([f"{x.total_seconds():.15g} s" if isinstance(x, timedelta) else as_text(x) for x in row] for row in rows)
    csv.writer(SimpleNamespace(write=records.append)).writerows(cells)
    return [record.removesuffix("\r\n") for record in records]


def _inspect(raw: bytes, name: str) -> dict[str, str | None]:
    """Check the limits before anything is unpacked. Return, by sheet, a formula that was never calculated."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.UNPACKED_BYTES, f"unpacked bytes in {name}")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
        uncalculated = {}
        for sheet, member in _members(book, archive).items():
            xml = archive.read(member)
            _check_extent(xml, name)
            uncalculated[sheet] = _uncalculated(xml, is_stale) if b"<f" in xml else None
    return uncalculated


def _members(book: ElementTree.Element, archive: zipfile.ZipFile) -> dict[str, str]:
    """Return each sheet's file in the archive. Their numbers need not follow the order of the sheets."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/").removeprefix("xl/") for link in links}
    return {
        sheet.attrib["name"]: f"xl/{targets[value]}"
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value  # A sheet of macros may have no file.
    }


def _check_extent(xml: bytes, name: str) -> None:
    """The reader fills the whole rectangle that a sheet's cells span, so one far-off cell can be costly."""
    filled = re.findall(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>', xml)
    letters = max({column for column, _ in filled}, key=lambda column: (len(column), column), default=b"")
    width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
    limits.check_shape(int(filled[-1][1]) - 1 if filled else 0, width, f"in {name}")


def _uncalculated(xml: bytes, is_stale: bool) -> str | None:
    """Some programs store no value for a formula. Others store 0, and ask for the workbook to be recalculated."""
    first: dict[bytes, bytes] = {}
    values = defaultdict(set)
    for formula in FORMULA.finditer(xml):
        cell, column, value = formula.groups()
        if not value:
            return cell.decode()
        first.setdefault(column, cell)
        values[column].add(value)
    return next((cell.decode() for column, cell in first.items() if is_stale and values[column] == {b"0"}), None)
