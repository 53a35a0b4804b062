"""Imports keep the order that the manual states, and notebooks keep to the names that it lists."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import nbformat
import pytest
from radon.complexity import cc_visit
from support import ROOT

from nnlab import lab

SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in (ROOT / "nnlab").rglob("*.py")}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_down_the_table_in_the_manual():
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8").partition("\n## ")[0])
    order = [part for row in rows for part in re.findall(r"`(\w+)/?`", row)]
    for path, tree in SOURCES.items():
        own = path.relative_to(ROOT / "nnlab").parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imported(tree) if name.startswith("nnlab.")}
        assert own.startswith("__") or used <= set(order[order.index(own) :]), path


def test_every_library_that_the_package_imports_is_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    names = {re.match(r"[\w-]+", entry)[0] for entry in declared}
    used = {name.partition(".")[0] for tree in SOURCES.values() for name in imported(tree)}
    # Only scikit-learn itself calls the code that imports it.
    for module in used - sys.stdlib_module_names - {"nnlab", "sklearn"}:
        homes = packages_distributions().get(module, [module])
        assert names & {name.lower().replace("_", "-") for name in homes}, module


def test_the_manual_lists_the_whole_surface():
    listed = set(re.findall(r"`lab\.(\w+)", (ROOT / "docs/own-lab.md").read_text("utf-8")))
    assert listed == set(lab.__all__) and len(listed) <= 36


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_uses_only_what_the_manual_lists(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    assert set(imported(ast.parse(code))) <= {"numpy", "warnings", "nnlab.lab", "nnlab.r", "nnlab.LogisticRegression"}
    manual = (ROOT / "docs/own-lab.md").read_text("utf-8")
    used = set(re.findall(r"\b(?:lab|report|comparison|problem|split|rows|search|tested)\.([a-zA-Z]\w*)", code))
    assert {name for name in used if not re.search(rf"[`.]{name}\b", manual)} <= {"mT"}


def test_no_function_has_over_15_branches():
    blocks = [(path.name, block) for path in SOURCES for block in cc_visit(path.read_text("utf-8"))]
    assert [(file, block.name) for file, block in blocks if block.complexity > 15] == []
