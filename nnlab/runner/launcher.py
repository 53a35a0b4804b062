"""Starting and ending kernel processes, in the Python that runs nnlab.

Imports take longer than a short lab. So one process imports the libraries, runs no notebook, and forks a fresh
kernel for each. Where forking is missing or unsafe, each kernel is such a process of its own.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from nnlab.errors import RunError
lazy from nnlab.runner.kernel_app import KernelApp

FORKS = sys.platform == "linux"
ENVIRONMENT = {
    # A pandas.py in the working folder must not shadow pandas.
    "PYTHONSAFEPATH": "1",
    # The kernel would set this, but too late for a matplotlib that is imported already.
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # Jobs share the cores, and results must not depend on how many there are.
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
}
# Nobody reads the history, or more of a traceback than its last line.
ARGUMENTS = ["--HistoryManager.enabled=False", "--InteractiveShell.xmode=Minimal"]


class Launcher:
    """Starts kernels from any thread, and can kill them all from another."""

    def __init__(self, modules: Sequence[str], threads: int) -> None:
        self._command = [sys.executable, "-m", __name__, str(os.getpid()), *modules]
        self._environment = {"NNLAB_THREADS": str(threads), **os.environ, **ENVIRONMENT}
        if downloads := os.environ.get("NNLAB_DATA"):
            self._environment["NNLAB_DATA"] = str(Path(downloads).expanduser().absolute())
        self._lock = threading.Lock()
        self._servers = [self._new_server()]

    def _new_server(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._environment,
            start_new_session=True,
        )

    def launch(self, connection_file: str, folder: Path, environment: Mapping[str, str]) -> psutil.Process:
        with self._lock:
            server = self._servers[-1]
            assert server.stdin and server.stdout
            request = json.dumps([FORKS, connection_file, str(folder.resolve()), environment])
            os.write(server.stdin.fileno(), f"{request}\n".encode())
            if not (pid := server.stdout.readline()):
                raise RunError("The kernel did not start.")
            if not FORKS:
                server.stdin.close()
                server.stdout.close()
                self._servers.append(self._new_server())
            return psutil.Process(int(pid))

    def stop(self) -> None:
        with self._lock:
            for server in self._servers:
                with server:
                    if server.poll() is None:
                        kill(psutil.Process(server.pid))


def kill(process: psutil.Process) -> None:
    """End a process and all that it started. The group holds those whose parent has gone."""
    with suppress(psutil.Error):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _serve(runner: psutil.Process, modules: Sequence[str]) -> None:
    gc.disable()
    for module in ["nnlab.runner.kernel_app", "ipykernel.debugger", *modules]:
        with suppress(Exception):  # The notebook's own import will name the fault.
            import_module(module)
    gc.freeze()
    gc.enable()

    for request in sys.stdin:
        forks, connection_file, folder, environment = json.loads(request)
        if forks:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Leaves no zombies.
            if os.fork():
                continue
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
        print(os.getpid(), flush=True)
        for stream in 0, 1:
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.chdir(folder)
        os.environ.update(environment)
        # The notebook's own modules can be imported, after everything that is installed.
        sys.path.append(folder)
        threading.Thread(target=_end_with, args=[runner], daemon=True).start()
        KernelApp.launch_instance(["-f", connection_file, *ARGUMENTS])
        return


def _end_with(runner: psutil.Process) -> None:
    runner.wait()
    kill(psutil.Process())


if __name__ == "__main__":
    _serve(psutil.Process(int(sys.argv[1])), sys.argv[2:])
