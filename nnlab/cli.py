"""The command line. Each command imports what it needs, so that help and errors come at once."""

import io
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from nnlab import catalogue
from nnlab.errors import InputError, RunError
from nnlab.runner.jobs import Options, find_notebook, plan_run

PATH = click.Path(path_type=Path, readable=False)


def say(text: object, *, err: bool = False) -> None:
    """Print one message. Control characters from a user's file must not reach the terminal."""
    click.echo("".join(char if char.isprintable() or char == "\n" else " " for char in str(text)), err=err)


def exit_status(errors: Iterable[Exception]) -> int:
    return min((2 if isinstance(error, InputError) else 1 for error in errors), default=0)


def running_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("-p", "typed", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter. Beats -f."),
        click.option("-f", "file", type=PATH, metavar="FILE.yaml", help="Read parameters from a file. Beats --course."),
        click.option("--course", is_flag=True, help="Use the original labs' tables and settings."),
        click.option("--out", type=PATH, default="out", metavar="DIR", show_default=True, help="Where reports go."),
        click.option("--jobs", "workers", type=click.IntRange(1, 64), metavar="N", help="Notebooks to run at once."),
        click.option("--hide-code", is_flag=True, help="Leave all code out of the page."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nnlab")
def cli() -> None:
    """A table goes in; a lab report comes out that shows its maths and checks its own conclusion.

    LAB is sex, spam, mortality or the path of a notebook.
    """


@cli.command()
@click.argument("labs", nargs=-1, metavar="[LAB]...")
@running_options
def run(labs: tuple[str, ...], out: Path, workers: int | None, **options: Any) -> int:
    """Execute labs and render their reports. With no LAB, all three."""
    jobs = plan_run(labs, Options(**options), out)
    from nnlab.runner import outputs

    for job in jobs:
        if job.output(".html").name.casefold() == "index.html":
            raise InputError(f"The report of {job.notebook.path.name} would take the place of the index. Rename it.")
        outputs.guard_job(job)
    outputs.guard([out / "index.html"], ())
    from nnlab.runner.runner import default_workers, run_jobs

    with closing(run_jobs(jobs, workers or default_workers(), bars=sys.stderr.isatty())) as running:
        outcomes = sorted(running, key=lambda outcome: jobs.index(outcome.job))
    for outcome in outcomes:
        if outcome.error:
            say(f"Error{f' in {outcome.job.name}' * (len(jobs) > 1)}: {outcome.error}", err=True)
            continue
        say(f"{outcome.job.output('.html')}\n{outcome.results.get('finding', '')}\n")
        for note in outcome.notes:
            say(f"{outcome.job.name}: {note}", err=True)
    if not all(outcome.error for outcome in outcomes):
        from nnlab.runner.index import write_index

        write_index(out)
    return exit_status(outcome.error for outcome in outcomes if outcome.error)


@cli.command()
@click.argument("lab")
@click.argument("table", type=PATH, metavar="JOBS.csv")
@running_options
def batch(lab: str, table: Path, out: Path, workers: int | None, **options: Any) -> int:
    """Render a report for each row of JOBS.csv.

    The column `name` names the job's folder. The others are parameters; a blank cell is the default.
    Run again, it redoes only what is missing or changed.
    """
    from tqdm import tqdm

    from nnlab.runner.batch import is_done, mark_done, plan_batch, write_summary
    from nnlab.runner.runner import default_workers, run_jobs

    rows = plan_batch(find_notebook(lab), table, Options(**options), out)
    errors: dict[str, Exception] = {row.name: row.error for row in rows if row.error}
    for name, error in errors.items():
        say(f"Error in {name}: {error}", err=True)
    jobs = [row.job for row in rows if row.job and not is_done(row.job)]
    kept = len(rows) - len(errors) - len(jobs)
    with closing(run_jobs(jobs, workers or default_workers())) as running:
        for outcome in tqdm(running, total=len(jobs), unit="report", disable=None):
            with tqdm.external_write_mode():
                for note in outcome.notes:
                    say(f"{outcome.job.name}: {note}", err=True)
                if outcome.error:
                    errors[outcome.job.name] = outcome.error
                    say(f"Error in {outcome.job.name}: {outcome.error}", err=True)
                else:
                    mark_done(outcome.job)
    write_summary(rows, errors, out)
    say(
        f"{len(rows) - len(errors)} of {len(rows)} reports are in {out} ({kept} were up to date). See "
        f"{out / 'summary.csv'}."
    )
    if errors:
        say(f"Failed: {', '.join(row.name for row in rows if row.name in errors)}", err=True)
    return exit_status(errors.values())


@cli.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("table", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Write here instead of to the terminal.")
def predict(model: Path, table: Path, out: Path | None) -> None:
    """Add a saved model's predictions to a table, as CSV."""
    from nnlab.files import csv_bytes, publish, refuse_overwriting
    from nnlab.prediction import guard_output, predict_file

    if out:
        refuse_overwriting([out], [model, table])
        guard_output(out)
    prediction = predict_file(model, table, tabs=out is not None and out.suffix.lower() == ".tsv")
    if out:
        publish({out: csv_bytes(prediction.csv)})
    else:
        click.echo(prediction.csv.encode(), nl=False)
    for note in prediction.notes:
        say(note, err=True)


@cli.command()
@click.argument("lab")
def params(lab: str) -> None:
    """List a lab's parameters, with type, default and meaning."""
    for name, parameter in find_notebook(lab).parameters.items():
        say(f"{name} = {parameter.default!r}  ({parameter.rule.meaning})\n    {parameter.help}")


@cli.command()
@click.argument("folder", type=PATH, metavar="DIR")
def init(folder: Path) -> None:
    """Copy the notebooks into DIR, to edit."""
    from nnlab.files import publish

    copies = {folder / path.name: path.read_bytes() for path in map(catalogue.lab_notebook, catalogue.LABS)}
    for path, content in copies.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path} exists and differs from the original, so nothing was copied.")
    publish(copies)
    first = str(next(iter(copies)))
    argument = f'"{first}"' if os.name == "nt" else shlex.quote(first)
    say(f"The notebooks are in {folder}. Run one with:\n  nnlab run {argument}")


def main() -> None:
    # With `jupyter` installed, jsonschema would spend a second on this parser, which notebooks never need.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = cli(prog_name="nnlab", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        say(f"Error: {error.format_message()}", err=True)
        status = 2
    except (InputError, RunError) as error:
        say(f"Error: {error}", err=True)
        status = exit_status([error])
    except click.Abort:
        say("Interrupted. Finished reports are kept.", err=True)
        status = 130
    sys.exit(status)
