"""Reading a roster."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from nnlab import limits
from nnlab.classroom.summary import Entry
from nnlab.errors import InputError, quoted
from nnlab.names import fold
from nnlab.parameters import Declaration
from nnlab.reading.grid import read_grid


def read_roster(roster: Path, notebook: Declaration) -> list[Entry]:
    """Cells stay text, so that a name such as 007 stays as it is."""
    grid = read_grid(roster)
    headers = [at for at, row in enumerate(grid.rows) if "name" in map(fold, row)]
    if not headers:
        raise InputError(f"{roster.name} needs a column headed 'name'. The other columns are parameters.")
    top = headers[0]
    header = [_heading(cell.strip(), ["name", *notebook.parameters]) for cell in grid.rows[top]]
    if repeated := {heading for heading in header if heading and header.count(heading) > 1}:
        raise InputError(f"{roster.name} has more than one column {quoted(sorted(repeated))}.")
    limits.check(len(grid.rows) - top - 1, limits.JOBS, "jobs")
    entries = []
    seen: dict[str, int] = {}
    for row, line in zip(grid.rows[top + 1 :], grid.lines[top + 1 :], strict=True):
        where = f"{roster.name}, line {line}"
        carried = _by_heading(header, row, where)
        if not (name := carried.pop("name", "")):
            raise InputError(f"{where}: the job has no name.")
        # Folder names that differ in case alone are one folder on Windows and macOS.
        if seen.setdefault(fold(name), line) != line:
            raise InputError(f"{where}: the name {name!r} is taken by line {seen[fold(name)]}.")
        typed = {heading: carried.pop(heading) for heading in notebook.parameters if heading in carried}
        entries.append(Entry(name, notebook.path.stem, typed, carried))
    if not entries:
        raise InputError(f"{roster.name} has no jobs.")
    return entries


def _by_heading(header: Sequence[str], row: Sequence[str], where: str) -> dict[str, str]:
    given = [(header[at] if at < len(header) else "", cell.strip()) for at, cell in enumerate(row) if cell.strip()]
    # R writes row numbers under an empty first heading.
    if sum(not heading for heading, _ in given) > (not header[0] and bool(row[0].strip())):
        raise InputError(f"{where}: a cell has no heading. Put a list such as 1,2,4 in quotation marks.")
    return {heading: cell for heading, cell in given if heading}


def _heading(cell: str, known: Sequence[str]) -> str:
    names = {fold(name): name for name in known}
    if (
        cell not in known
        and fold(cell) not in names
        and (close := difflib.get_close_matches(fold(cell), names, 1, 0.75))
    ):
        raise InputError(
            f"There is no parameter {cell!r}. Did you mean {names[close[0]]!r}? If not, rename the column."
        )
    return cell if cell in known else names.get(fold(cell), cell)
