"""Running somebody else's cells one at a time, and going on after one that never ends or takes its kernel along."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import v4

from nnlab.runner import cells, kernel, outputs
from nnlab.runner.launcher import Launcher, kill

# A cell that prints or collects without end would fill the memory before its time is up.
MOST_CHARACTERS = 50_000_000
MOST_MESSAGES = 200_000
MOST_MEMORY = 4_000_000_000
TICK_SECONDS = 0.1
# A process that only waits for a core is charged this share of the time, since some systems call every process running.
WAITING_SHARE = 0.05
DIED = "ended its kernel"


class Client(NotebookClient):
    """Notes how much a cell has sent, and whether we are still reading what it sent a while ago."""

    messages = 0
    characters = 0
    is_behind = False

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        content = msg["content"]
        self.messages += 1
        self.characters += len(str(content.get("text") or content.get("data") or ""))
        self.is_behind = (datetime.now(UTC) - msg["header"]["date"]).total_seconds() > TICK_SECONDS
        return super().process_message(msg, cell, cell_index)


class Supervisor:
    """After it has stopped a cell, a new kernel quietly runs the earlier ones again, and that cell's definitions."""

    def __init__(self, launcher: Launcher, folder: Path, environment: Mapping[str, str]) -> None:
        self._place = (launcher, folder, environment)
        self._stack = ExitStack()
        self._client: Client | None = None
        self._history: list[tuple[str, float]] = []

    def close(self) -> None:
        self._client = None
        self._stack.close()

    def run(self, cell: Any, seconds: float) -> str | None:
        """Fill in the cell's outputs. If it did not end, return why, as the rest of a sentence."""
        stop = self._execute(self._ready(), cell, seconds)
        outputs.join_streams(cell)
        self._history.append((cells.definitions(cell.source) if stop else cell.source, seconds))
        return stop

    def _ready(self) -> Client:
        while not self._client:
            client = self._client = self._start()
            for step in self._history:
                if self._execute(client, v4.new_code_cell(step[0]), step[1]):
                    self._history.remove(step)
                    break
        return self._client

    def _start(self) -> Client:
        running = self._stack.enter_context(kernel.start(*self._place))
        client = Client(v4.new_notebook(), running, allow_errors=True, record_timing=False, **kernel.PATIENCE)  # type: ignore[arg-type]
        client.log = logging.Logger("nnlab", logging.CRITICAL)
        client.start_new_kernel_client()
        return client

    def _execute(self, client: Client, cell: Any, seconds: float) -> str | None:
        stops: list[str] = []

        def note_exit(execute_reply: Any, **_: Any) -> None:
            # After exit(), the kernel still answers, and would die in the next cell.
            if any(part.get("source") == "ask_exit" for part in execute_reply["content"].get("payload", [])):
                stops.append(DIED)

        ended = threading.Event()
        client.on_cell_executed = note_exit
        client.messages = client.characters = 0
        client.nb.cells.append(cell)
        watcher = threading.Thread(target=_watch, args=[client, seconds, ended, stops])
        watcher.start()
        try:
            client.execute_cell(cell, len(client.nb.cells) - 1)
        except DeadKernelError:
            stops.append(DIED)
        finally:
            ended.set()
            watcher.join()
        if stops:
            self.close()
        return next(iter(stops), None)


def _watch(client: Any, seconds: float, ended: threading.Event, stops: list[str]) -> None:
    """Count the time in which the cell computes or sleeps, but not that which a busy machine makes it wait."""
    process = client.km.process
    with suppress(psutil.Error):
        spent = 0.0
        used = _processor_seconds(process)
        then = time.monotonic()
        while not ended.wait(TICK_SECONDS):
            passed = min(time.monotonic() - then, 2 * TICK_SECONDS)  # The machine may have slept.
            then = time.monotonic()
            computed = _processor_seconds(process) - used
            used += computed
            is_held_up = client.is_behind or process.status() == psutil.STATUS_RUNNING
            client.is_behind = False
            spent += max(computed, passed * (WAITING_SHARE if is_held_up else 1))
            if excess := f"after {seconds:g} s" if spent > seconds else _excess(client, process):
                stops.append(f"was stopped {excess}")
                kill(process)
                return


def _processor_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _excess(client: Client, process: psutil.Process) -> str | None:
    if client.characters > MOST_CHARACTERS or client.messages > MOST_MESSAGES:
        return "for its endless output"
    if process.memory_info().rss > MOST_MEMORY:
        return f"for using over {MOST_MEMORY / 1e9:g} GB of memory"
    return None
