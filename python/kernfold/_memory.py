"""Refuse work that cannot fit in memory before any of it is allocated."""

import os
import resource
from contextlib import suppress
from pathlib import Path

_ALWAYS_FITS = 2**26
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """Bytes this process may use: the least of RAM, its container's limit and its ulimits."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        soft, _ = resource.getrlimit(kind)
        if soft != resource.RLIM_INFINITY:
            limits.append(soft)
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(n_numbers: float, work: str, advice: str) -> None:
    """Raise if `work`, which holds `n_numbers` float64 values, cannot fit.

    The error is both a MemoryError and a ValueError, as the input's size is what is at fault.
    """
    needed = 8 * n_numbers
    if needed > _ALWAYS_FITS and needed > (limit := memory_limit()):
        raise TooLargeError(
            f"{work} needs {needed / 1e9:,.1f} GB of memory, but this process may use only "
            f"{limit / 1e9:,.1f} GB. {advice}"
        )


class TooLargeError(MemoryError, ValueError):
    """The input is too large for the memory that this process may use."""
