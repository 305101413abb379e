"""What the two Acclaim readers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

FilePath = str | PathLike[str]


@contextmanager
def acclaim_text(path: FilePath) -> Iterator[str]:
    """Give a file's text in lower case, and put the file's name on errors about it."""
    # Only comments and documentation hold anything but ASCII, so a stray byte there does no harm.
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    try:
        yield text.lower()
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
