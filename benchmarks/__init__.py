"""Measurements behind the docs. None of them is part of `make test`."""

import os

# nnlab's kernels use one BLAS thread each. Every peer, and every measurement here, gets the same.
for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS":
    os.environ[variable] = "1"
