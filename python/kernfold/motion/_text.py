"""What the two Acclaim readers share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath, fstat

from kernfold._memory import require_memory

FilePath = str | PathLike[str]


@contextmanager
def acclaim_text(path: FilePath) -> Iterator[str]:
    """Give a file's text in lower case, and put the file's name on errors about it."""
    # Only comments and documentation hold anything but ASCII, so a stray byte there does no harm.
    with open(fspath(path), encoding="utf-8-sig", errors="replace") as file:
        require_memory(fstat(file.fileno()).st_size, f"Reading {path}", "Split the file in parts.")
        text = file.read()
    if not text.isascii():  # The core knows no other white space, such as a no-break space.
        text = re.sub(r"[^\S\n]", " ", text)
    try:
        yield text.lower()
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
