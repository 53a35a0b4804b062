"""Fixtures for tests that need the Chromium on PATH, or a real JupyterLab. Import them by name."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from support import ROOT


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def jupyterlab(tmp_path):
    """Serve a copy of the notebooks on loopback, and yield a function from a path to its address."""
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR", "JUPYTER_DATA_DIR")
    token = secrets.token_hex(16)
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"),
        # These would look for news, updates and extensions on the internet.
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", tmp_path / "notebooks", *options]
    environment = os.environ | dict.fromkeys(folders, str(tmp_path / "jupyter"))
    with subprocess.Popen(command, env=environment) as server:
        try:
            deadline = time.monotonic() + 120
            while not (started := [path for path in tmp_path.glob("jupyter/jpserver-*.json") if path.stat().st_size]):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start."
                time.sleep(0.2)
            yield lambda path: f"{json.loads(started[0].read_text())['url']}lab/tree/{path}?token={token}"
        finally:
            server.terminate()
