"""A fresh kernel for each notebook, in the Python that runs nnlab."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from nnlab.errors import RunError

LONGEST_SOCKET_PATH = 90
ENVIRONMENT = {
    # A pandas.py in the working folder must not shadow pandas.
    "PYTHONSAFEPATH": "1",
    # Jobs share the cores, and results must not depend on how many there are.
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
}
ARGUMENTS = [
    "--HistoryManager.enabled=False",
    # The notebook's own modules can still be imported, after everything that is installed.
    "--IPKernelApp.exec_lines=__import__('sys').path.append(__import__('os').environ['NNLAB_NOTEBOOK_FOLDER'])",
]


class Manager(AsyncKernelManager):
    """Remembers its client, which papermill leaves open when it is lent a kernel."""

    lent: Any = None

    def client(self, **kwargs: Any) -> Any:
        self.lent = super().client(**kwargs)
        return self.lent


class Kernels:
    """Starts kernels from any thread, and can kill them all from another."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self.stopped = False

    @contextmanager
    def start(self, environment: Mapping[str, str]) -> Iterator[Manager]:
        """Launch a kernel without waiting for it, so that the caller can work while it boots."""
        with tempfile.TemporaryDirectory(prefix="nnlab-", ignore_cleanup_errors=True) as folder:
            manager = Manager(
                kernel_name="python3",
                kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
                connection_file=str(Path(folder, "kernel.json")),
                **transport(folder),
            )
            quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
            with self._lock:
                if self.stopped:
                    raise RunError("Interrupted.")
                run_sync(manager.start_kernel)(
                    env={**os.environ, **ENVIRONMENT, **environment}, extra_arguments=ARGUMENTS, **quiet
                )
                process = manager.provisioner.process  # type: ignore[union-attr]
                self._running.add(process)
            try:
                yield manager
            finally:
                if manager.lent:
                    manager.lent.stop_channels()
                run_sync(manager.shutdown_kernel)(now=True)
                with self._lock:
                    self._running.discard(process)

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            for process in self._running:
                process.kill()


def transport(folder: str) -> dict[str, Any]:
    """Private socket files where there are any: TCP ports can be taken between choosing and binding."""
    if os.name != "nt" and zmq.has("ipc") and len(os.fsencode(folder)) < LONGEST_SOCKET_PATH:
        return {"transport": "ipc", "ip": str(Path(folder, "k"))}
    return {"transport": "tcp"}
