"""The connection to one of the launcher's kernels, in the form that papermill expects."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
import zmq
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_core.utils import ensure_event_loop

from nnlab.errors import RunError
from nnlab.runner.launcher import Launcher, kill

LONGEST_SOCKET_PATH = 90
# No output is dropped, so all of it arrives in the end. By default, nbclient waits only 4 s for it.
PATIENCE = {"iopub_timeout": 10**6}


class Kernel(AsyncKernelClient):
    """A client that also stands in for the kernel's manager, since the launcher owns the process."""

    process: psutil.Process
    has_kernel = True

    def client(self) -> Kernel:
        return self

    async def cleanup_resources(self) -> None:
        """papermill calls this after a failed start. `start` does the work."""

    async def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return bool(self.process.status() != psutil.STATUS_ZOMBIE)
        return False

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Ready means that its output reaches us. The stock method then idles for 0.2 s."""
        while await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.get_iopub_msg(timeout=0.1)
                return
        raise RunError("The kernel did not start.")


@contextmanager
def start(launcher: Launcher, folder: Path, environment: Mapping[str, str]) -> Iterator[Kernel]:
    # On Windows, pyzmq needs this kind of loop, and papermill asks for it only once there is another.
    loop = ensure_event_loop(prefer_selector_loop=True)
    with closing(loop), tempfile.TemporaryDirectory(prefix="nnlab-", ignore_cleanup_errors=True) as private:
        kernel = Kernel(connection_file=str(Path(private, "kernel.json")), **transport(private))
        kernel.context.setsockopt(zmq.RECONNECT_IVL, 5)  # We connect before the kernel listens.
        kernel.context.setsockopt(zmq.RCVHWM, 0)  # Drop nothing, however far behind we are.
        kernel.write_connection_file()
        kernel.process = launcher.launch(kernel.connection_file, folder, environment)
        try:
            yield kernel
        finally:
            kill(kernel.process)
            kernel.stop_channels()


def transport(folder: str) -> dict[str, Any]:
    """Private socket files where there are any: TCP ports can be taken between choosing and binding."""
    if os.name != "nt" and zmq.has("ipc") and len(os.fsencode(folder)) < LONGEST_SOCKET_PATH:
        return {"transport": "ipc", "ip": str(Path(folder, "k"))}
    return {"transport": "tcp"}
