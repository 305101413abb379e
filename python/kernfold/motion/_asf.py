"""Read Acclaim skeleton files (version 1.10 of the format)."""

import numpy as np

from kernfold._native import core
from kernfold.motion._skeleton import FREEDOMS, Skeleton
from kernfold.motion._text import FilePath, acclaim_text


def read_skeleton(path: FilePath, *, length_unit: float | None = None) -> Skeleton:
    """Read an Acclaim skeleton (ASF) file.

    Parameters
    ----------
    path : str or path
    length_unit : float, optional
        What the file's lengths are multiplied by to give positions. By default, as the format
        says, the `length` under `:units`. The CMU database instead stores inches times 0.45:
        pass ``0.0254 / 0.45`` for metres, or 1 for the file's own numbers.

    Raises
    ------
    ValueError
        With the line number, if the file is cut off or damaged.
    """
    if length_unit is not None and not 0 < length_unit < np.inf:
        raise ValueError(f"length_unit must be a positive number; got {length_unit}.")
    with acclaim_text(path) as text:
        names, parents, geometry, codes, limits, origin, unit, radians = core.parse_asf(text)
    return Skeleton(
        names=tuple(names),
        parents=tuple(parents),
        directions=geometry[:, 9:12].copy(),
        lengths=geometry[:, 12].copy(),
        axes=geometry[:, :9].copy().reshape(-1, 3, 3),
        freedoms=tuple(tuple(FREEDOMS[code] for code in own) for own in codes),
        limits=limits,
        origin=origin,
        length_unit=float(length_unit or unit),
        radians=radians,
    )
