"""Errors, kernels and output files."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import psutil
import pytest
from matplotlib.image import imsave
from support import QUICK, ROOT, STEMS, module, nnlab_command, page, results, words, write_notebook

from nnlab import InputError, MLPRegressor, cli
from nnlab.files import as_cell, publish
from nnlab.runner import kernel, launcher, runner
from nnlab.runner.jobs import Options, plan_run
from nnlab.runner.runner import run_jobs


def printed(folder, name):
    return page(folder, name).select_one(".printed").text.strip()


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sex", "-p", "hiden", "4"], "Did you mean 'hidden'"),
        (["mortality", "-p", "hidden", "2.5"], "hidden must be"),
        (["mortality", "-p", "restarts", "1000000"], "restarts must be"),
        (["sex", "-p", "data", "absent.csv"], "no file 'absent.csv'"),
        (["sex", "-p", "data", "bdoy"], "Did you mean 'body'"),
        (["sex", "-p", "target", "gender"], "no column 'gender'"),
        (["sex", "-f", "absent.yaml"], "Cannot read absent.yaml"),
        (["spma"], "Did you mean 'spam'"),
        (["absent.csv"], "no file 'absent.csv'"),
        (["body", "-p", "data", "rings"], "named twice"),
        (["body", "--course"], "no --course settings"),
        (["--colour"], "No such option"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_writes_nothing(tmp_path, arguments, message):
    done = nnlab_command("run", *arguments, cwd=tmp_path, status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not list(tmp_path.iterdir())


def test_the_runner_needs_no_numerical_library_and_a_refusal_no_kernel():
    def imported(statement):
        code = f"import sys; {statement}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not imported("import nnlab.classroom.batch, nnlab.classroom.marking, nnlab.runner.exporter") & {
        "numpy",
        "pandas",
        "matplotlib",
    }
    assert "jupyter_client" not in imported("import nnlab.cli")


def test_params_lists_type_default_and_meaning():
    listing = nnlab_command("params", "mortality").stdout
    assert "folds = 10  (a whole number from 2 to 100)\n    The number of folds" in listing


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "Code cell 2 (if fail: 1 / 0) failed with ZeroDivisionError"),
        ("raise SystemExit(0)", "stopped early"),
        ("__import__('os')._exit(3)", "Code cell 2 (if fail: __import__('os')._exit(3)) failed: Kernel died"),
    ],
)
def test_a_failing_cell_exits_1_and_leaves_the_earlier_report(tmp_path, code, message):
    notebook = write_notebook(tmp_path / "own.ipynb", "fail = False", f"if fail: {code}", "print('end')")
    nnlab_command("run", notebook, "--out", tmp_path / "out")
    before = snapshot(tmp_path / "out")
    done = nnlab_command("run", notebook, "--out", tmp_path / "out", "-p", "fail", "true", status=1)
    assert message in done.stderr and "Traceback" not in done.stderr and snapshot(tmp_path / "out") == before


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_kernel_and_no_report(tmp_path, name):
    code = "import os, pathlib\npathlib.Path('pid').write_text(str(os.getpid()))\nwhile True: pass"
    write_notebook(tmp_path / "own.ipynb", "", code)
    run = subprocess.Popen(
        [sys.executable, "-m", "nnlab", "run", "own.ipynb"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job would ignore it.
    )
    while run.poll() is None and not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
        time.sleep(0.05)
    process = psutil.Process(int((tmp_path / "pid").read_text()))
    run.send_signal(getattr(signal, name))
    assert run.wait(30) != 0

    def is_alive():
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while is_alive() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not is_alive() and not (tmp_path / "out").exists()


def test_odd_paths_a_stale_kernel_name_and_a_shadowing_module(tmp_path):
    folder = tmp_path / "é {b} [1]"
    folder.mkdir()
    (folder / "pandas.py").write_text("raise SystemError")
    (folder / "helper.py").write_text("ANSWER = 42")
    path = write_notebook(
        folder / "a {x}.ipynb", "", "import sys, pandas, helper\nprint(sys.executable, helper.ANSWER)"
    )
    notebook = nbformat.read(path, 4)
    notebook.metadata.kernelspec = {"name": "py39_old", "display_name": "Old"}
    nbformat.write(notebook, path)
    (tmp_path / "kernels/python3").mkdir(parents=True)
    (tmp_path / "kernels/python3/kernel.json").write_text('{"argv": ["false"], "display_name": "Other"}')
    nnlab_command("run", path.name, "--out", "my {out}", cwd=folder, env={"JUPYTER_PATH": tmp_path})
    assert f"{sys.executable} 42" in words(page(folder / "my {out}", "a {x}"))
    assert page(folder / "my {out}", "index").a["href"] == "./a%20%7Bx%7D.html"


def test_without_ipc_or_fork_the_kernel_is_a_new_process_on_tcp(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "FORKS", False)
    monkeypatch.setattr(kernel.zmq, "has", lambda feature: False)
    notebook = write_notebook(tmp_path / "own.ipynb", "", "print(get_ipython().kernel.parent.transport)")
    (outcome,) = run_jobs(plan_run([str(notebook)], Options(), tmp_path / "out"), 1)
    assert outcome.error is None and printed(tmp_path / "out", "own") == "tcp"


def test_eight_runs_at_once_into_one_folder(tmp_path):
    def run(n):
        nnlab_command(
            "run", write_notebook(tmp_path / f"n{n}.ipynb", "", f"print({n} ** 2)"), "--out", tmp_path / "out"
        )

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(run, range(8)))
    assert [printed(tmp_path / "out", f"n{n}") for n in range(8)] == [str(n**2) for n in range(8)]
    assert len(page(tmp_path / "out", "index").select("a")) == 8


def test_a_students_renamed_copy(tmp_path):
    assert "nnlab run" in nnlab_command("init", tmp_path / "my lab").stdout
    mine = (tmp_path / "my lab/sex_classification.ipynb").rename(tmp_path / "my lab/mine.ipynb")
    imsave(mine.with_name("a photo.png"), [[0, 1]])
    notebook = nbformat.read(mine, 4)
    text = "My <b>own</b> words. ![A photo of my sketch](a%20photo.png) $\\frca{1}{2}$ ![gone](http://127.0.0.1/x.png)"
    notebook.cells.append(nbformat.v4.new_markdown_cell(text))
    nbformat.write(notebook, mine)
    done = nnlab_command("run", mine, "--course", *QUICK["sex"], cwd=tmp_path)
    soup = page(tmp_path / "out", "mine")
    assert results(tmp_path / "out", "mine")["parameters"]["scale_on"] == "all"
    assert soup.select_one("main b").text == "own" and "nnlab run mine.ipynb" in words(soup)
    assert soup.find(alt="A photo of my sketch")["src"].startswith("data:image/png;base64,iVBOR")
    assert soup.select_one(".bad-formula").text == "\\frca{1}{2}" and "\\frca" in done.stderr
    assert "127.0.0.1" not in str(soup) and "x.png" in done.stderr
    nnlab_command("run", mine, "-p", "hidden", "0", status=2)


def test_nothing_of_the_users_is_overwritten(tmp_path):
    nnlab_command("init", tmp_path)
    copy = tmp_path / f"{STEMS['sex']}.ipynb"
    copy.write_text(copy.read_text("utf-8").replace("Your own words", "My words"), "utf-8")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("my home page")
    before = snapshot(tmp_path)
    for command in ["init", tmp_path], ["run", "sex", "--out", tmp_path], ["run", copy, "--out", tmp_path]:
        assert copy.name in nnlab_command(*command, status=2).stderr
    assert "index.html" in nnlab_command("run", "sex", "--out", tmp_path / "site", status=2).stderr
    assert "is a file" in nnlab_command("run", "sex", "--out", copy, status=2).stderr
    assert snapshot(tmp_path) == before and snapshot(tmp_path / "site") == {"index.html": b"my home page"}


def test_an_output_notebook_is_replaced_until_somebody_edits_it(tmp_path):
    notebook = write_notebook(tmp_path / "own.ipynb", "n = 1", "print(n)")
    for n in "2", "3":
        nnlab_command("run", notebook, "-p", "n", n, cwd=tmp_path)
    assert json.loads((tmp_path / "out/own.json").read_text())["parameters"] == {"n": 3}
    executed = tmp_path / "out/own.ipynb"
    executed.write_text(executed.read_text().replace("print(n)", "print(n)  # my remark"))
    assert "was edited" in nnlab_command("run", notebook, cwd=tmp_path, status=2).stderr


def test_a_locked_output_rolls_the_others_back(tmp_path, monkeypatch):
    publish({tmp_path / "a.json": b"old", tmp_path / "a.html": b"old"})
    replace = Path.replace

    def locked(source, target):
        if target.suffix == ".html":
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match=r"a\.html.*another program has it open"):
        publish({tmp_path / name: b"new" for name in ("a.json", "a.ipynb", "a.html")})
    assert snapshot(tmp_path) == {"a.json": b"old", "a.html": b"old"}


def test_formulas_are_defused_and_numbers_are_not():
    formulas, plain = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1"], ["-1.5", "-1,5", "+3", "-1e-9", "-", "a=b"]
    assert list(map(as_cell, formulas + plain)) == [f"'{text}" for text in formulas] + plain


def test_python_m_nnlab_has_a_version():
    assert "version 0." in module("nnlab", "--version").stdout


def test_tables_are_run_by_their_names(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/my.people.tsv").write_text((ROOT / "data/body.csv").read_text().replace(",", "\t"))
    done = nnlab_command("run", "private/my.people.tsv", "rings", cwd=tmp_path)
    out, suffixes = tmp_path / "out", (".html", ".ipynb", ".json", ".model.json")
    assert set(snapshot(out)) == {
        ".nnlab.json",
        "index.html",
        *(stem + end for stem in ("my.people", "rings") for end in suffixes),
    }
    assert results(out, "my.people")["target"] == "sex" and "private" not in str(page(out, "my.people"))
    assert "target = None" in nnlab_command("params", "table").stdout
    assert "is saved as my.people.model.json" in words(page(out, "my.people"))
    hint = re.search(r"To predict: nnlab (.+)", done.stdout)[1]
    nnlab_command(*shlex.split(hint), "--cutoff", 0, cwd=tmp_path)
    assert set(pd.read_csv(tmp_path / "predicted.csv").prediction) == {results(out, "my.people")["classes"][1]}


@pytest.mark.parametrize("names", [["index.csv"], ["a.csv", "A.tsv"], ["a.csv", "a.model.csv"]])
def test_reports_that_would_share_a_file_are_refused(tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="would overwrite"):
        plan_run([str(tmp_path / name) for name in names], Options(), tmp_path / "out")


def test_a_runs_notebook_holds_its_values_and_finds_its_table(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "private").mkdir()
    (tmp_path / "sub/t.csv").write_text("beside")
    (tmp_path / "private/t.csv").write_text("typed")
    declared = 'data = "t.csv"  # Größe.\né = "é"; sizes: list = [\n  1,\n]  # Sizes.\nseed = 123  # A seed.'
    write_notebook(tmp_path / "sub/own.ipynb", declared, "print(open(data).read(), sizes, seed)")
    nnlab_command("run", "sub/own.ipynb", "--out", "first", cwd=tmp_path)
    assert printed(tmp_path / "first", "own") == "beside [1] 123"

    typed = ["-p", "data", "private/t.csv", "-p", "sizes", "[2, 3]", "-p", "seed", "101"]
    nnlab_command("run", "sub/own.ipynb", *typed, cwd=tmp_path)
    notebook = nbformat.read(tmp_path / "out/own.ipynb", 4)
    held = 'data = "../private/t.csv"  # Größe.\né = "é"; sizes: list = [2, 3]  # Sizes.\nseed = 101  # A seed.'
    assert len(notebook.cells) == 2 and notebook.cells[0].source == held
    assert notebook.metadata.papermill.parameters == {"data": "../private/t.csv", "sizes": [2, 3], "seed": 101}
    assert "private" not in str(page(tmp_path / "out", "own"))
    nnlab_command("run", "out/own.ipynb", "-p", "sizes", "[4]", "--out", "again", cwd=tmp_path)
    assert printed(tmp_path / "again", "own") == "typed [4] 101"


def test_init_can_add_only_what_is_missing(tmp_path):
    (tmp_path / "table.ipynb").write_text("mine")
    nnlab_command("init", tmp_path, "--keep")
    assert len(snapshot(tmp_path)) == 4 and snapshot(tmp_path)["table.ipynb"] == b"mine"


@pytest.mark.skipif(os.name == "nt", reason="limits the size of files as POSIX does")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_predictions_that_do_not_fit_on_the_disk_are_an_error(tmp_path, unbuffered):
    import resource

    (tmp_path / "t.csv").write_text("x\n" + "".join(f"{n}\n" for n in range(200)))
    model = MLPRegressor(1, weight_decay=0.1, restarts=1).fit(pd.DataFrame({"x": range(20)}), range(20))
    model.save(tmp_path / "m.json")
    with (tmp_path / "out.csv").open("wb") as file:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "nnlab", "predict", "m.json", "t.csv"],
            cwd=tmp_path,
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert done.returncode == 2 and done.stderr == "Error: Cannot write the predictions: File too large.\n"


def test_a_long_run_names_its_section_and_a_lone_one_gets_all_cores(tmp_path, monkeypatch):
    path = write_notebook(
        tmp_path / "own.ipynb", "", "import os, time; time.sleep(0.6); print(os.environ['NNLAB_THREADS'])"
    )
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell("## Training\n\nWords."))
    nbformat.write(notebook, path)
    monkeypatch.setattr(runner, "PROGRESS_SECONDS", 0.2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(6), raising=False)
    monkeypatch.delenv("NNLAB_THREADS", raising=False)
    lines = []
    list(run_jobs(plan_run([str(path)], Options(), tmp_path / "out"), tell=lines.append))
    assert any(line.endswith(" s] own: Training") for line in lines)
    assert printed(tmp_path / "out", "own") == "6"


def test_a_run_leaves_nothing_behind(tmp_path):
    (tmp_path / "temporary").mkdir()
    write_notebook(tmp_path / "own.ipynb", "")
    done = nnlab_command("run", "own.ipynb", cwd=tmp_path, env={"TMPDIR": tmp_path / "temporary"})
    assert "Warning" not in done.stderr and not list((tmp_path / "temporary").iterdir())
    assert set(snapshot(tmp_path / "out")) == {".nnlab.json", "index.html", "own.html", "own.ipynb", "own.json"}


def test_kernels_share_nothing(tmp_path):
    code = "import json; print(getattr(json, 'mark', 'fresh')); json.mark = 'used'"
    paths = [str(write_notebook(tmp_path / f"{name}.ipynb", "", code)) for name in "ab"]
    list(run_jobs(plan_run(paths, Options(), tmp_path / "out"), 1))
    assert [printed(tmp_path / "out", name) for name in "ab"] == ["fresh", "fresh"]


def test_arguments_are_not_expanded_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["nnlab", "params", "~"])
    monkeypatch.setattr(signal, "signal", lambda *handler: None)
    monkeypatch.setattr(cli.gc, "freeze", lambda: None)
    seen = []
    monkeypatch.setattr(cli.params, "callback", lambda lab: seen.append(lab))
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    with pytest.raises(SystemExit):
        cli.main()
    assert seen == ["~"]
