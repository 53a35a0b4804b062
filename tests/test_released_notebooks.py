"""Students keep their copies of the notebooks. Those of 0.2.0 are in cases/, with what that release made of them."""

import json
import shutil

import pytest
from support import ROOT, assert_clean, nnlab_command, page, results

RELEASED = ROOT / "tests/cases/released_notebooks"
OWN_FITS = json.loads((RELEASED / "own_fits.json").read_text("utf-8"))


def leaves(value, path=""):
    """Flatten, since pytest.approx does not look inside nested values."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {**leaves(part, f"{path}/{key}") for key, part in parts}


@pytest.mark.slow
@pytest.mark.parametrize("stem", OWN_FITS)
def test_a_released_copy_runs_unchanged_and_gives_its_own_fits(tmp_path, stem):
    copy = shutil.copy(RELEASED / f"{stem}.ipynb.json", tmp_path / f"{stem}.ipynb")
    nnlab_command("run", copy, "--out", tmp_path / "out")
    found = results(tmp_path / "out", stem)
    assert leaves({key: found[key] for key in OWN_FITS[stem]}) == pytest.approx(leaves(OWN_FITS[stem]))
    assert "differs from" not in found["finding"] and "Caution" not in found["finding"]
    assert_clean(page(tmp_path / "out", stem))
