"""The file: `model.json` and one `.npy` member for each array, none of them compressed."""

import json
import math
import os
import zipfile
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from kernfold._memory import require_memory
from kernfold._replace import replacing
from kernfold._storage._values import Encoder, decode

FORMAT, VERSION = "kernfold model", 1
_MANIFEST = "model.json"
_CHUNK = 2**18
_ZIP_TIME = (1980, 1, 1, 0, 0, 0)  # So that equal models give equal files.


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write an estimator, fitted or not, to exactly `path`.

    The file holds only arrays and JSON, and opens in every later version of kernfold. An existing
    file is replaced only once the new one is complete.

    Raises
    ------
    TypeError
        If the model holds something that is not plain data, such as a function or a forest.

    Examples
    --------
    >>> import kernfold, pathlib, tempfile
    >>> model = kernfold.GPRegressor().fit([[0], [1], [2]], [1, 3, 5])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kernfold.save(model, pathlib.Path(folder, "line.kernfold"))
    ...     kernfold.load(pathlib.Path(folder, "line.kernfold")).predict([[1]]).round(2)
    array([3.])
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save(model, path) takes an estimator; got {type(model).__name__}.")
    encoder = Encoder()
    manifest = {"format": FORMAT, "version": VERSION, "model": encoder(model, type(model).__name__)}
    with replacing(path) as file:
        _write(file, manifest, encoder.arrays)
        file.flush()
        os.fsync(file.fileno())


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote.

    Nothing is unpickled, and nothing that the file names is imported.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or needs a later version of kernfold.
    """
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        require_memory(size / 8, f"Loading {path}", "Use a larger machine.")
        try:
            return _read(file, size)
        except _TooNew as cause:
            raise ValueError(
                f"{path} has format version {cause}, but this kernfold reads only up to "
                f"{VERSION}. Upgrade kernfold."
            ) from None
        except Exception as cause:  # Damage shows as almost any error, from ZIP, JSON or NumPy.
            raise ValueError(f"{path} is damaged, or is not a kernfold model: {cause}") from cause


class _TooNew(Exception):
    pass


def _write(file: IO[bytes], manifest: dict[str, Any], arrays: list[NDArray[Any]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(_MANIFEST, _ZIP_TIME), json.dumps(manifest, allow_nan=False)
        )
        for number, array in enumerate(arrays):
            entry = zipfile.ZipInfo(f"{number}.npy", _ZIP_TIME)
            with archive.open(entry, "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def _read(file: IO[bytes], size: int) -> Any:
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("its members are compressed")
        if sum(entry.file_size for entry in entries) > size:
            raise ValueError("it declares more data than it holds")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] != FORMAT or manifest["version"] < 1:
            raise ValueError("it is in another format")
        if manifest["version"] > VERSION:
            raise _TooNew(manifest["version"])
        arrays = [_read_array(archive, f"{number}.npy") for number in range(len(entries) - 1)]
    model = decode(manifest["model"], arrays)
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    return model


@lru_cache(256)
def _parse(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """NumPy takes longer over a header than over a small array, and most headers repeat."""
    npy.read_magic(file := BytesIO(header))
    return npy.read_array_header_1_0(file)


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        start = member.read(npy.MAGIC_LEN + 2)  # It ends with the header's length.
        shape, by_column, dtype = _parse(start + member.read(int.from_bytes(start[-2:], "little")))
        size = math.prod(shape) * max(dtype.itemsize, 1)
        if size != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} declares the shape {shape}, but holds another amount of data")
        if dtype.hasobject:
            raise ValueError(f"{name} holds pickled objects")
        data = np.empty(size, np.uint8)
        for first in range(0, size, _CHUNK):  # Reading to the end checks the member's checksum.
            data[first : first + _CHUNK] = np.frombuffer(member.read(_CHUNK), np.uint8)
    array = data.view(dtype).reshape(shape, order="F" if by_column else "C")
    return array.astype(dtype.newbyteorder("="), copy=False)
