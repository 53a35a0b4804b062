"""Running nnlab on the cases, and the commands that their pages suggest."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import released
from benchmarks.audit.report import Report

# A report costs a second, so a kind of suggestion is tried on so many pages, and `predict` on as many.
MOST_OF_A_KIND = 8
# One process for all files, as starting one takes longer than predicting.
PREDICT_EACH = """
import json, sys
from nnlab import InputError
from nnlab.cli import cli
for model, table, out in json.load(sys.stdin):
    try:
        cli(["predict", model, table, "--out", out], standalone_mode=False)
    except Exception as error:
        print(json.dumps([out, str(error) if isinstance(error, InputError) else repr(error)]))
"""


def render(cases, environment):
    """Return the reports, and the message for each table that got none."""
    folder = cases[0].folder
    done = released.run("run", *(case.table.name for case in cases), environment=environment, folder=folder)
    reports = [Report(case) for case in cases if case.output(".html").is_file()]
    messages = dict(re.findall(r"^Error in (\S+): (.*)", done.stderr, re.MULTILINE))
    lacking = [case.name for case in cases if not case.output(".html").is_file()]
    return reports, {name: messages.get(name, done.stderr) for name in lacking}


def is_crash(message):
    """A refusal is in plain words, and a crash names an exception."""
    return bool(re.search(r"\wError|Traceback|Warning", message))


def predict(reports, environment):
    """Answer the unseen rows, the report's own, and those nudged. Return the message for each case that fails."""
    calls = {}
    for report in reports:
        case = report.case
        tables = {"unseen": case.unseen}
        if (nudged := report.nudged()) is not None:
            tables |= {"rows": case.table, "nudged": case.unseen.with_suffix(".nudged.csv")}
            nudged.to_csv(tables["nudged"], index=False)
        for name, table in tables.items():
            out = str(case.output(f".{name}.csv"))
            calls[out] = case.name, [str(case.output(".model.json")), str(table), out]
    arguments = json.dumps([call for _, call in calls.values()])
    done = subprocess.run(
        [sys.executable, "-c", PREDICT_EACH],
        input=arguments,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return {calls[out][0]: message for out, message in map(json.loads, done.stdout.splitlines())}


def suggestions(report):
    """Yield the kind of each command on a page, and its text."""
    page = report.page
    yield "reproduce", page.reproduce
    if found := page.says(r"`(nnlab predict .*? new\.csv)`"):
        yield "predict", found[1]
        if cutoff := page.says(r"`(--cutoff .*?)`"):
            yield "cutoff", f"{found[1]} {cutoff[1]}"
    for sentence in page.sentences:
        for addition, setting in re.findall(r"(?:add|run again with) (-p (\w+) .*?)(?: to the command|$)", sentence):
            yield setting, f"nnlab run {shlex.quote(report.case.table.name)} {addition}"


def sample(reports):
    """Return the first commands of each kind, each with its report."""
    tried = Counter()
    chosen = []
    for report in reports:
        for kind, command in dict.fromkeys(suggestions(report)):
            tried[kind] += 1
            if tried[kind] <= MOST_OF_A_KIND:
                chosen.append((report, kind, command))
    return chosen


def paste(report, kind, command, environment):
    """Run a command in a shell, beside the files that it names. Return what went wrong, if anything did."""
    case = report.case
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(case.table, folder)
        shutil.copy(case.output(".model.json"), folder)
        shutil.copy(case.unseen, Path(folder, "new.csv"))
        script = f'nnlab() {{ {shlex.quote(sys.executable)} -m nnlab "$@"; }}; {command}'
        done = subprocess.run(script, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            return f"`{command}` fails: {done.stderr.strip()}"
        if kind == "reproduce" and report.results["finding"].partition(" Note.")[0] not in done.stdout:
            return f"`{command}` gives another Finding."
    return None
