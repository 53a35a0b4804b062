"""The manual's commands and snippets run as they are printed, and its links and limits are true."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from support import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "data/README.md"]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WINDOWS_PYTHON = r".venv\Scripts\python"
# test_install.py does what these do; the last opens a browser.
SETTING_UP = ("pip install", "py -m venv", f"{WINDOWS_PYTHON} -m pip", "start ")


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_what_a_page_shows_runs(page, tmp_path):
    shutil.copy(ROOT / "data/body.csv", tmp_path / "people.csv")

    def succeeds(command, **options):
        done = subprocess.run(command, env=os.environ | {"PATH": BIN}, capture_output=True, text=True, **options)
        assert done.returncode == 0 and "ConvergenceWarning" not in done.stderr, f"{command}\n{done.stderr}"

    script = ""
    for language, file, text in blocks(page):
        if ":" in file:  # A cell of a notebook, after its tag.
            tag, path = file.split(":")[0], tmp_path / file.split(":")[1]
            notebook = nbformat.read(path, 4) if path.exists() else nbformat.v4.new_notebook()
            notebook.cells.append(nbformat.v4.new_code_cell(text, metadata={"tags": [tag]}))
            nbformat.write(notebook, path)
        elif file:
            (tmp_path / file).write_text(text)
        elif language == "python":
            script += text
        else:
            assert language in ("sh", "powershell")
            for line in text.splitlines():
                if line.startswith("make "):  # One of them is running this test.
                    succeeds(["make", "--dry-run", line.split()[1]], cwd=ROOT)
                elif not line.startswith(SETTING_UP):
                    succeeds(line.replace(WINDOWS_PYTHON, "python"), shell=True, cwd=tmp_path)
    if script:
        succeeds([sys.executable, "-c", script], cwd=tmp_path)


def test_links_lead_to_files_and_the_readme_lists_every_page():
    linked = {
        page: {
            (page.parent / link).resolve()
            for link in re.findall(r"\]\(([\w./-]+)[#)]", re.sub(r"`[^`\n]+`", "code", page.read_text("utf-8")))
        }
        for page in PAGES
    }
    assert [path for paths in linked.values() for path in paths if not path.exists()] == []
    assert set(PAGES[1:]) <= linked[ROOT / "README.md"]
