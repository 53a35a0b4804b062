import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Test workers share the cores.

import json

import pytest
from hypothesis import settings
from support import ROOT, SHARED, bundled, nnlab_command, standardised

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is not part of the project."""
    if not (SHARED / "r_reference.json").is_file():
        reason = "needs the course's tables and R's answers on them in ../shared"
        if os.environ.get("NNLAB_REQUIRE_SHARED"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "r_reference.json").read_text())


@pytest.fixture(scope="session")
def r_answers():
    """Recorded by scripts/record_r_answers.R."""
    return json.loads((ROOT / "tests/fixtures/r_answers.json").read_text())


@pytest.fixture(scope="session")
def r_tables():
    """The tables that those answers were recorded on."""
    body = bundled("body")
    return {
        "mortality": standardised(bundled("us_mortality")),
        "body": standardised(body.iloc[:, :4]).assign(male=(body.sex == "M") * 1.0, sex=body.sex),
    }


@pytest.fixture(scope="session")
def default_reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("defaults")
    nnlab_command("run", "--out", folder)
    return folder
