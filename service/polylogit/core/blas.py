"""BLAS gets one thread: ours already share out the blocks, and its own would only compete with them."""

import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _controller(with_scipy: bool) -> Any:
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[Any]:
    # SciPy brings a BLAS of its own, which a controller sees only once it is loaded.
    limited: AbstractContextManager[Any] = _controller("scipy.linalg" in sys.modules).limit(limits=1)
    return limited
