"""The program in a kernel's process."""

import zmq
from ipykernel.kernelapp import IPKernelApp


class KernelApp(IPKernelApp):
    def init_iopub(self, context: zmq.Context[zmq.Socket[bytes]]) -> None:
        """ZeroMQ drops what exceeds 1,000 waiting messages, so output would depend on the machine's load."""
        context.setsockopt(zmq.SNDHWM, 0)
        super().init_iopub(context)  # type: ignore[no-untyped-call]
