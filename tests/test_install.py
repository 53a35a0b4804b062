"""The package as users get it: in a new environment, away from the checkout."""

import json
import os
import subprocess
import sys
import venv

import pytest
from support import ROOT, STEMS, assert_clean, module, page, results

pytestmark = pytest.mark.install


def wheel(folder):
    module("build", "--outdir", folder, ROOT)  # By way of the source archive, so that is tested too.
    (built,) = folder.glob("*.whl")
    return built


def repository(_folder):
    """This installs the last commit, not the working tree."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_installed_package_writes_the_three_reports(source, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    elsewhere = tmp_path / "my {läbs}"
    elsewhere.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(program, *arguments):
        return subprocess.check_output([scripts / program, *arguments], cwd=elsewhere, env=environment, text=True)

    call("pip", "install", "--quiet", source(tmp_path))
    installed = {package["name"].lower() for package in json.loads(call("pip", "list", "--format=json"))}
    assert not installed & {"jupyter", "jupyterlab", "scikit-learn"}

    call("nnlab", "run")
    for lab in STEMS:
        assert_clean(page(elsewhere / "out", lab))
        assert "better" in [verdict["outcome"] for verdict in results(elsewhere / "out", lab)["verdicts"]]

    call("nnlab", "init", "mine")
    call("nnlab", "run", "mine/sex_classification.ipynb", "--course", "-p", "repeats", "3", "--out", "course")
    assert results(elsewhere / "course", "sex")["parameters"]["scale_on"] == "all"
    call("jupyter", "nbconvert", "--to", "nnlab", "out/sex_classification.ipynb", "--output-dir", "again")
    assert page(elsewhere / "again", "sex").select("math")
