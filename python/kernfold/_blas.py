"""Keep NumPy's and SciPy's BLAS threads from competing with the core's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock, _limit, _users = Lock(), ExitStack(), 0


@cache
def _own_pools() -> ThreadpoolController:
    """A BLAS built on OpenMP is left alone: its limit is also the core's."""
    return ThreadpoolController().select(threading_layer="pthreads")


@contextmanager
def serial_blas() -> Iterator[None]:
    """For a loop that alternates the core with small BLAS calls, whose threads would spin on.

    The limit is the whole process's, so the first thread in sets it and the last one out lifts it.
    """
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_own_pools().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
