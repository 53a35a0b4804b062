"""A workbook's sheet as lines of CSV, so that one reader serves both."""

import csv
import io
import re
import zipfile
from datetime import timedelta
from types import SimpleNamespace
from typing import Any

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from nnlab import limits
from nnlab.errors import InputError
from nnlab.names import as_text

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0"
# A formula that gives empty text has the type "str", and that is a stored value.
UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def read_records(raw: bytes, name: str, sheet: str | None) -> tuple[list[str], list[str]]:
    """Return a record for each line of the sheet, and any note on which sheet that is."""
    is_excel = b"opendocument" not in raw[:100]
    try:
        uncalculated = _inspect(raw, name) if raw.startswith(ZIP) else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        visible = [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(each, load_merged_cells=is_excel) for each in ([sheet] if sheet else visible)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    chosen, notes = _choose(sheets, name)
    if cell := uncalculated.get(book.sheet_names.index(chosen.name) + 1):
        raise InputError(f"{name}, cell {cell}: a formula has no stored value. Open it in a spreadsheet and save it.")
    rows = chosen.to_python()
    if is_excel:
        _unmerge(rows, chosen)
    top, _ = chosen.start or (0, 0)
    return [""] * top + _as_csv(rows), notes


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


def _inspect(raw: bytes, name: str) -> dict[int, str]:
    """Check the limits before anything is unpacked. Return each sheet's first formula without a value."""
    uncalculated = {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.UNPACKED_BYTES, f"unpacked bytes in {name}")
        for member in archive.namelist():
            if sheet := re.fullmatch(r"xl/worksheets/[^/]*?(\d{0,9})\.xml", member):
                # The reader fills the whole rectangle that a sheet's cells span, so one far-off cell can be costly.
                filled = re.findall(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>', xml := archive.read(member))
                letters = max({column for column, _ in filled}, key=lambda column: (len(column), column), default=b"")
                width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
                limits.check_shape(int(filled[-1][1]) - 1 if filled else 0, width, f"in {name}")
                if b"<f" in xml and (formula := UNCALCULATED.search(xml)):
                    uncalculated[int(sheet[1] or 1)] = formula[1].decode()
    return uncalculated
