"""The settings of a report, and the command that makes it again."""

import html
import platform
import shlex
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from nnlab import catalogue
from nnlab.display.text import Blocks, Html, prose, table
from nnlab.preparing.choices import as_typed

PACKAGES = ("nnlab", "numpy", "scipy", "pandas", "matplotlib")


def listing(settings: Mapping[str, Any], target: str) -> Html:
    shown = {**settings, "target": target, "title": None, "author": None}
    entries = {key: _shown(value) for key, value in shown.items() if value is not None}
    rows = table({"Setting": entries, "Value": entries.values()}, words=["Value"])
    return Html(f'<div class="settings">{rows.html}</div>')


def section(notebook: str, settings: Mapping[str, Any], checksum: str) -> Blocks:
    """The command names every setting, as defaults can differ elsewhere."""
    words = ["nnlab", "run", notebook]
    for key, value in settings.items():
        if notebook == "table" and key == "data":
            words[2] = value
        elif value is not None:
            words += ["-p", key, _typed(value)]
    where = "" if settings["data"] in catalogue.TABLES else ", from the folder of the table"
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return Blocks(
        prose(f"This command makes the report again{where}:"),
        Html(f'<pre class="command">{html.escape(shlex.join(words))}</pre>'),
        prose(f"The table's SHA-256 is <code>{checksum}</code>. Python {platform.python_version()}, {versions}."),
    )


def _shown(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else _typed(value)


def _typed(value: Any) -> str:
    """Write a value as it would be typed after -p."""
    if isinstance(value, list):
        return as_typed(list(map(str, value)))
    return str(value).lower() if isinstance(value, bool) else str(value)
