"""Marking: each submission runs as a job, and its checks are held against those of the lab that was handed out."""

import ast
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from nnlab import catalogue, limits
from nnlab.classroom import sheets, summary
from nnlab.classroom.sheets import MARKS
from nnlab.errors import InputError
from nnlab.parameters import Declaration, declaration
from nnlab.runner import cells, index, outputs, record
from nnlab.runner.jobs import Job
from nnlab.runner.runner import TOOLS, Run, run_jobs
lazy from nnlab.runner.exporter import render

# What is shown of a cell that draws or prints without end.
MOST_OUTPUTS = 100
MOST_CHARACTERS = 20_000
# Nothing on a page can act, but a link to a file could open a page that came with the submission.
LOCAL_LINK = re.compile(r' href="(?!#|https?://|data:,")')


def find_submissions(folder: Path, out: Path) -> list[Job]:
    if folder.resolve().is_relative_to(out.resolve()):
        raise InputError(f"The submissions are in {out}, and must stay untouched. Choose another --out.")
    summary.guard(out, (), MARKS)
    jobs = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.suffix.lower() == ".ipynb" and not path.is_dir() and not any(map(_is_clutter, name.parts)):
            jobs.append(Job(name.as_posix(), Declaration(path, None, {}), {}, out / "pages" / name.parent, name.stem))
    if not jobs:
        raise InputError(f"There is no notebook in or below {folder}. Name a folder, and unpack any archives first.")
    limits.check(len(jobs), limits.JOBS, "submissions")
    for place, neighbours in groupby(jobs, lambda job: job.folder):
        record.guard(place, [f"{job.stem}.html" for job in neighbours])
    return jobs


def _is_clutter(name: str) -> bool:
    """Checkpoints, environments, and what macOS adds to an archive."""
    return name.startswith(".") or name == "__MACOSX"


def read_references(own: Sequence[Declaration]) -> dict[str, Any]:
    """Return the notebooks to mark against, by the names of their labs. A teacher's own replace the bundled ones."""
    references = {lab: cells.read(catalogue.lab_notebook(lab)) for lab in catalogue.LABS}
    for lab in own:
        references[lab.lab or lab.path.stem] = notebook = cells.read(lab.path)
        if not cells.tagged(notebook, "check"):
            raise InputError(f"{lab.path.name} has no cell tagged 'check', so there is nothing to mark against.")
    return references


def mark_all(
    jobs: Sequence[Job],
    references: Mapping[str, Any],
    out: Path,
    time_limit: float,
    workers: int | None,
    tell: Callable[[str], None],
) -> list[str]:
    """Keep marks.csv and the index up to date as the submissions end, and return the status of each."""
    rows = {job.name: _row(job, "not marked", {}, out) for job in jobs}

    def write() -> None:
        page = index.page("Marks", rows=[line for _, line in rows.values()], sheet=MARKS)
        with record.locked(out) as folder:
            folder.facts["marks"] = []
            folder.write({MARKS: sheets.as_csv([parts for parts, _ in rows.values()]), index.INDEX: page})

    write()
    others = {place for job in jobs for place in job.notebook.path.resolve().parents} | {out.resolve()}
    work = partial(_mark, references, others, time_limit)
    with closing(run_jobs(jobs, workers, tell, work, labs=True)) as running:
        for run in running:
            rows[run.job.name] = _row(run.job, _status(run), run.results | {"error": run.error}, out)
            write()
    return [line["status"] for _, line in rows.values()]


def _mark(references: Mapping[str, Any], others: set[Path], time_limit: float, run: Run) -> None:
    """Fill in the run's results step by step, so that what was found survives any later fault."""
    path = run.job.notebook.path
    found = run.results
    _write_page(run.job, None)
    if path.is_symlink() or not path.is_file():
        raise InputError(f"{path.name} is a link, not a notebook of its own.")
    notebook = cells.read(path)
    with suppress(InputError):  # A slip in the parameters cell shows when it runs.
        declared = declaration(path)
        found |= {"lab": declared.lab, "settings": declared.defaults()}
    if found.get("lab") not in references:  # Then its checks tell which lab it is.
        known = [lab for lab in references if set(marks(notebook, references[lab]).values()) - {"check changed"}]
        found["lab"] = known[-1] if known else None
    reference = references.get(found["lab"])
    found["discussion"] = discussion(notebook, reference)
    with tempfile.TemporaryDirectory(prefix="nnlab-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "work")
        shutil.copytree(path.parent, copy, ignore=partial(_left_out, others), copy_function=shutil.copyfile)
        copy.chmod(0o700)
        run.execute(notebook, copy, time_limit)
        found["marks"] = marks(notebook, reference) if reference else {}
        results = outputs.payload(notebook).get("results", {})
        found |= {"answers": sheets.answers(results), "headline": index.headline(results)}
        _shorten(notebook)
        with TOOLS:
            page, _ = render(notebook, copy / path.name, False, unfinished=True)
    _write_page(run.job, LOCAL_LINK.sub(' data-href="', page).encode(errors="replace"))


def _write_page(job: Job, page: bytes | None) -> None:
    with record.locked(job.folder) as folder:
        folder.write({f"{job.stem}.html": page})


def _left_out(others: set[Path], folder: str, names: list[str]) -> list[str]:
    """A copy holds no other submission, and no link, which could bring a file of the teacher's into the page."""
    paths = [Path(folder).resolve() / name for name in names if not _is_clutter(name)]
    plain = [path for path in paths if not path.is_symlink() and (path.is_file() or path.is_dir())]
    return list(set(names) - {path.name for path in plain if path.suffix.lower() != ".ipynb" and path not in others})


def _status(run: Run) -> str:
    if "lab" not in run.results:
        return "unreadable"
    if run.stopped:
        return "timed out"
    if "unwritten" in run.results.get("marks", {}).values():
        return "unfinished"
    return "failed" if run.error else "ok" if run.results["lab"] else "unknown lab"


def _row(job: Job, status: str, found: Mapping[str, Any], out: Path) -> tuple[sheets.Parts, dict[str, Any]]:
    given = found.get("marks", {})
    settings = found.get("settings", {})
    page = job.output(".html")
    lead = {"file": job.name, "author": settings.get("author"), "status": status}
    lead |= {"passed": list(given.values()).count("right") if found else None, "total": len(given) or None}
    message = "Name the lab to mark it against with --lab." if status == "unknown lab" else found.get("error")
    if status == "unfinished":
        message = f"Not written: {', '.join(name for name in given if given[name] == 'unwritten')}."
    words = {"message": message, "discussion": found.get("discussion")}
    answers = {key: value for key, value in found.get("answers", {}).items() if key not in words}
    link = page.relative_to(out).as_posix() if found and page.exists() else None
    line = lead | {"name": job.name, "link": link, "text": str(message or found.get("headline", ""))}
    return [lead, given, {"lab": found.get("lab"), "seed": settings.get("seed")}, answers, words], line


def marks(notebook: Any, reference: Any) -> dict[str, str]:
    """Return how each exercise went. Only a cell with the code of the reference's check has a say."""
    submitted = {_code(cell.source): cell for cell in notebook.cells if cell.cell_type == "code"}
    found = {}
    for position, check in enumerate(cells.tagged(reference, "check"), 1):
        named = re.search(r"\.check\(\s*[\"']?(\w+)", check.source)
        name = named[1] if named and named[1] not in found else f"check_{position}"
        cell = submitted.get(_code(check.source))
        found[name] = _said(cell) if cell else "check changed"
    return found


def _said(cell: Any) -> str:
    """The check speaks last, after anything that the student's function shows."""
    if any(output.output_type == "error" for output in cell.outputs):
        return "wrong"
    said = [output.get("data", {}).get(catalogue.CHECK_MIME) for output in cell.outputs]
    return next((str(entry["status"]) for entry in reversed(said) if entry), "not reached")


def _code(source: str) -> str:
    """Comments, spaces and the kind of quotation marks do not change code."""
    with suppress(SyntaxError, ValueError, RecursionError):
        return ast.dump(ast.parse(source))
    return source


def discussion(notebook: Any, reference: Any) -> str:
    """Return the student's own words: the text from the Discussion to the lab's next section, less the lab's lines."""
    given = {line.strip() for cell in (reference.cells if reference else []) for line in cell.source.splitlines()}
    text = _from_discussion(notebook, given)
    for cell in cells.tagged(reference, "discussion") if reference else []:
        text = text.replace(cell.source.removeprefix("## Discussion").strip(), "")  # They may write on its last line.
    own = [line for line in text.splitlines() if not line.strip() or line.strip() not in given]
    return re.sub(r"\n\s*\n", "\n\n", "\n".join(own)).strip()


def _from_discussion(notebook: Any, given: set[str]) -> str:
    texts = []
    is_inside = False
    for cell in notebook.cells:
        heading = cell.source.partition("\n")[0].strip()
        if "discussion" in cell.metadata.get("tags", []) or heading == "## Discussion":
            is_inside = True
        elif heading.startswith("## ") and (heading in given or not given):
            is_inside = False
        if is_inside and cell.cell_type != "code":
            texts.append(cell.source.removeprefix("## Discussion"))
    return "\n\n".join(texts)


def _shorten(notebook: Any) -> None:
    for cell in notebook.cells:
        room = MOST_CHARACTERS
        for position, output in enumerate(cell.get("outputs", [])):
            room -= len(output.get("text", ""))
            if room < 0 or position == MOST_OUTPUTS:
                rest = f"{output.get('text', '')[: room if room < 0 else None]}\n[The rest is left out.]"
                cell.outputs[position:] = [type(output)(output_type="stream", name="stdout", text=rest)]
                break
