"""Refuse work that cannot fit in memory before any of it is allocated."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ALWAYS_FITS = 2**26
_CGROUPS = Path("/sys/fs/cgroup")


def _container_limits(membership: str, root: Path = _CGROUPS) -> Iterator[int]:
    """The limits of each control group in /proc/self/cgroup, and of those that hold it."""
    for line in membership.splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and version 2 has none.
        top, name = (
            (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
        )
        for folder in (Path(group[1:]), *Path(group[1:]).parents):
            with suppress(OSError, ValueError):  # Absent, or "max".
                yield int((top / folder / name).read_text())


def memory_left() -> int:
    """Bytes that this process may still take, under RAM, its container's limit and its ulimits."""
    page = os.sysconf("SC_PAGE_SIZE")
    limits, mapped, held, data = [os.sysconf("SC_PHYS_PAGES") * page], 0, 0, 0
    with suppress(OSError):  # Only Linux tells.
        pages = map(int, Path("/proc/self/statm").read_text().split())
        mapped, resident, in_files, _, _, data, _ = (page * count for count in pages)
        held = resident - in_files  # A mapped file's pages can be dropped.
        limits += _container_limits(Path("/proc/self/cgroup").read_text())
    left = [min(limits) - held]
    for kind, used in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data)):
        soft, _ = resource.getrlimit(kind)
        if soft != resource.RLIM_INFINITY:
            left.append(soft - used)
    return max(min(left), 0)


def require_memory(n_numbers: float, work: str, advice: str) -> None:
    """Raise if `work`, which holds `n_numbers` float64 values, cannot fit.

    The error is both a MemoryError and a ValueError, as the input's size is what is at fault.
    """
    needed = 8 * n_numbers
    if needed > _ALWAYS_FITS and needed > (limit := memory_left()):
        raise TooLargeError(
            f"{work} needs {needed / 1e9:,.1f} GB of memory, but this process may take only "
            f"{limit / 1e9:,.1f} GB more. {advice}"
        )


class TooLargeError(MemoryError, ValueError):
    """The input is too large for the memory that this process may use."""
