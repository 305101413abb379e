"""Write a file so that a failure leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a new file that takes the place of `path`, and its permissions, once it is complete."""
    # pathlib would add half again to the time that a small file takes.
    target = os.fspath(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    if os.path.islink(target):  # Through a link, not over it.
        target = os.path.realpath(target)
    folder = os.path.dirname(target)
    try:
        mode = os.stat(target).st_mode
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.isdir(folder):
            raise FileNotFoundError(f"Cannot save {path}: there is no folder {folder}.") from None
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        raise OSError(f"Cannot save {path}: it exists and is not a regular file.")
    draft = os.path.join(folder, f".kernfold-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            yield file
        os.replace(draft, target)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise
