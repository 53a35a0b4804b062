"""The command line. Imports are lazy, so that help and errors come at once."""

import gc
import io
import os
import re
import shlex
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from nnlab import catalogue
from nnlab.errors import InputError, RunError, listed, quoted
from nnlab.files import as_json, csv_bytes, publish, refuse_overwriting
from nnlab.runner.jobs import BUNDLED, Options, find_notebook, plan_run
lazy from nnlab.classroom import handouts, marking, summary
lazy from nnlab.classroom.batch import Row, common_job, hand_out, plan_batch, run_batch, same_numbers
lazy from nnlab.prediction import guard_output, predict_file
lazy from nnlab.runner import outputs
lazy from nnlab.runner.runner import Run, run_jobs

PATH = click.Path(path_type=Path, readable=False)
WORKERS = click.option("--jobs", "workers", type=click.IntRange(1, 64), metavar="N", help="Notebooks to run at once.")


def say(text: object, *, err: bool = False) -> None:
    """Print one message. Control characters from a user's file must not reach the terminal."""
    click.echo("".join(char if char.isprintable() or char == "\n" else " " for char in str(text)), err=err)


def warn(text: object) -> None:
    say(text, err=True)


def as_argument(path: Path | str) -> str:
    """Write a path so that it can be pasted into this system's shell."""
    text = re.sub(r"^-", "./-", os.path.expanduser(path))  # noqa: PTH111
    return f'"{text}"' if os.name == "nt" else shlex.quote(text)


def exit_status(errors: Iterable[Exception]) -> int:
    return min((2 if isinstance(error, InputError) else 1 for error in errors), default=0)


def running_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("-p", "typed", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter. Beats -f."),
        click.option("-f", "file", type=PATH, metavar="FILE.yaml", help="Read parameters from a file. Beats --course."),
        click.option("--course", is_flag=True, help="Use the original labs' tables and settings."),
        click.option("--out", type=PATH, default="out", metavar="DIR", show_default=True, help="Where reports go."),
        WORKERS,
        click.option("--hide-code", is_flag=True, help="Leave all code out of the page."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nnlab")
def cli() -> None:
    """A table goes in; a lab report comes out that shows its maths and checks its own conclusion.

    LAB is sex, spam, mortality, table or the path of a notebook. TABLE is a CSV, TSV or Excel file.
    """


@cli.command()
@click.argument("labs", nargs=-1, metavar="[LAB | TABLE]...")
@running_options
def run(labs: tuple[str, ...], out: Path, workers: int | None, **options: Any) -> int:
    """Report on a table, or execute labs and render their reports. With no argument, the three labs."""
    jobs = plan_run(labs, Options(**options), out)
    for job in jobs:
        outputs.guard(job)
    folders = summary.listing_folders(out)
    for folder in folders:
        summary.guard(folder)
    runs = []
    with closing(run_jobs(jobs, workers, warn)) as running:
        for done in running:
            runs.append(done)
            for folder in [] if done.error else folders:
                summary.refresh(folder)
    runs.sort(key=lambda done: jobs.index(done.job))
    for done in runs:
        if done.error:
            warn(f"Error in {done.job.name}: {done.error}" if len(jobs) > 1 else f"Error: {done.error}")
            continue
        say("\n".join([str(done.job.output(".html")), done.results.get("finding", ""), *predict_hint(done), ""]))
        for note in done.notes:
            warn(f"{done.job.name}: {note}")
    return exit_status(done.error for done in runs if done.error)


def predict_hint(done: Run) -> list[str]:
    model = done.job.output(".model.json")
    table = done.job.parameters.get("data") or done.job.table or done.job.notebook.defaults().get("data")
    if not (table and model.exists()):
        return []
    return [f"To predict: nnlab predict {as_argument(model)} {as_argument(table)} --out predicted.csv"]


@cli.command()
@click.argument("lab")
@click.argument("table", type=PATH, metavar="JOBS.csv")
@running_options
@click.option("--exercises", is_flag=True, help="Also write each student's exercises, in DIR/handout.")
def batch(lab: str, table: Path, out: Path, workers: int | None, exercises: bool, **options: Any) -> int:
    """Render a report for each row of JOBS.csv.

    The column `name` names the job's folder. The others are parameters, where a blank cell is the default, or are
    carried into the answer sheet. Run again, it redoes only what is missing or changed.
    """
    notebook = find_notebook(lab)
    rows = plan_batch(notebook, table, Options(**options), out, exercises)
    if carried := dict.fromkeys(column for row in rows for column in row.entry.carried):
        warn(f"These columns are not parameters, and only go into the sheet: {quoted(carried)}.")
    notes = hand_out(rows, common_job(notebook, rows, Options(**options), out), out, exercises)
    for note in notes:
        warn(f"Error: {note}" if isinstance(note, InputError) else note)
    for names in same_numbers(rows) if exercises else ():
        warn(f"{listed(names)} will get the same numbers. Give each a seed of their own, in a column `seed`.")
    for row in rows:
        if row.error:
            warn(f"Error in {row.entry.name}: {row.error}")
    status = finish_batch(rows, out, workers)
    return status or exit_status(note for note in notes if isinstance(note, InputError))


def finish_batch(rows: Sequence[Row], out: Path, workers: int | None) -> int:
    kept = sum(row.entry.status == "ok" for row in rows)
    run_batch(rows, out, workers, warn)
    failed = {row.entry.name: row.error for row in rows if row.error}
    done = f"{len(rows) - len(failed)} of {len(rows)} reports are in {out} ({kept} were up to date)."
    say(f"{done} See {out / 'summary.csv'}.")
    if failed:
        warn(f"Failed: {', '.join(failed)}")
    return exit_status(failed.values())


@cli.command()
@click.argument("download", type=PATH)
@click.option("--class", "class_folder", type=PATH, metavar="DIR", help="The folder that `batch --exercises` wrote.")
@click.option("--out", type=PATH, default="marks", metavar="DIR", show_default=True, help="Where the marks go.")
@click.option("--lab", "labs", multiple=True, metavar="LAB", help="A lab of your own to mark against.")
@click.option(
    "--timeout", type=click.IntRange(1, 10**6), default=300, metavar="SECONDS", help="For each cell; 300 by default."
)
@WORKERS
def mark(
    download: Path, class_folder: Path | None, out: Path, labs: tuple[str, ...], timeout: int, workers: int | None
) -> None:
    """Run and mark every notebook in DOWNLOAD: a folder, or a zip as Moodle or Canvas gives it.

    This runs the students' code with your rights. Use an account or a container that holds nothing else.
    """
    paths = [find_notebook(lab).path for lab in labs]
    rows = marking.mark(marking.Request(download, out, class_folder, paths, timeout, workers), warn)
    counts = Counter(row.attempt.status for row in rows)
    say(f"{', '.join(f'{count} {status}' for status, count in counts.most_common())}. See {out / 'marks.csv'}.")
    if doubtful := sum(row.needs_a_look for row in rows):
        say(f"{doubtful} of {len(rows)} need a look. They come first in {out / 'index.html'}.")


@cli.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("table")
@click.option("--out", type=PATH, metavar="FILE", help="Write here instead of to the terminal.")
@click.option(
    "--cutoff",
    type=float,
    metavar="P",
    help="With two classes, answer the positive one where its probability is at least P.",
)
def predict(model: Path, table: str, out: Path | None, cutoff: float | None) -> None:
    """Add a saved model's predictions to a table, as CSV."""
    path = catalogue.locate(table) if table in catalogue.TABLES else Path(table)
    prediction = predict_file(model, path, tabs=out is not None and out.suffix.lower() == ".tsv", cutoff=cutoff)
    if out:
        refuse_overwriting([out], [model, path])
        guard_output(out, prediction.csv)
        publish({out: csv_bytes(prediction.csv)})
    else:
        # A buffered file of our own: Python's stdout may write a part and say nothing, or fail only at exit.
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(prediction.csv.encode())
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(f"Cannot write the predictions: {error.strerror}.") from None
    for note in prediction.notes:
        warn(note)


@cli.command()
@click.argument("lab")
def params(lab: str) -> None:
    """List a lab's parameters, with type, default and meaning."""
    for name, parameter in find_notebook(lab).parameters.items():
        say(f"{name} = {parameter.default!r}  ({parameter.rule.meaning})\n    {parameter.help}")


@cli.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--exercises", is_flag=True, help="The three labs, with their functions left to write.")
@click.option("--keep", is_flag=True, help="Copy only those that are missing, and leave edited ones alone.")
def init(folder: Path, exercises: bool, keep: bool) -> None:
    """Copy the notebooks into DIR, to edit."""
    copies = {}
    for original in map(catalogue.lab_notebook, catalogue.LABS if exercises else BUNDLED):
        copies[folder / original.name] = as_json(handouts.exercises(original)) if exercises else original.read_bytes()
    for path, content in copies.items():
        if not keep and path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path} exists and differs, so nothing was copied. --keep copies only what is missing.")
    publish({path: content for path, content in copies.items() if not path.exists()})
    step = "Write their functions in JupyterLab, and then run" if exercises else "Run"
    say(f"The notebooks are in {folder}. {step} one with:\n  nnlab run {as_argument(next(iter(copies)))}")


def main() -> None:
    # With `jupyter` installed, jsonschema would spend a second on this parser, which notebooks never need.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", category=SyntaxWarning)  # Of cells that are only being read.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = cli(prog_name="nnlab", standalone_mode=False, windows_expand_args=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        warn(f"Error: {error.format_message()}")
        status = 2
    except (InputError, RunError) as error:
        warn(f"Error: {error}")
        status = exit_status([error])
    except click.Abort:
        warn("Interrupted. Finished reports are kept.")
        status = 130
    gc.freeze()  # Spares a last sweep of everything that was imported.
    sys.exit(status)
