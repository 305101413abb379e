"""Read and write Acclaim motion files."""

import numpy as np

from kernfold._native import core
from kernfold._replace import replacing
from kernfold.motion._asf import read_skeleton
from kernfold.motion._motion import Motion
from kernfold.motion._skeleton import Skeleton
from kernfold.motion._text import FilePath, acclaim_text

_FRAMES_PER_WRITE = 2048


def read_motion(path: FilePath, skeleton: Skeleton | FilePath) -> Motion:
    """Read an Acclaim motion (AMC) file.

    Parameters
    ----------
    path : str or path
    skeleton : Skeleton, or the path of its ASF file
        It says what the file's numbers mean.

    Returns
    -------
    Motion
        With the file's own frame numbers, angles in degrees whatever the file used, and channels
        in the skeleton's order whatever the order of the file's lines.

    Raises
    ------
    ValueError
        With the line number, if the file is cut off, damaged or made for another skeleton.
    """
    if not isinstance(skeleton, Skeleton):
        skeleton = read_skeleton(skeleton)
    with acclaim_text(path) as text:
        frames, values, radians, frame_rate = core.parse_amc(text, skeleton.names, skeleton._widths)
    if skeleton.radians if radians is None else radians:
        np.rad2deg(values, out=values, where=skeleton.is_angle)
        if np.isinf(values).any():
            raise ValueError(f"{path} has an angle too large to express in degrees.")
    return Motion._of(skeleton, values, frames, frame_rate)


def write_motion(path: FilePath, motion: Motion) -> None:
    """Write an AMC file that `read_motion` reads back equal.

    Angles go out in the unit of the skeleton's file, as other tools expect; radians cost one
    rounding error. The format cannot mark lost values, so mend them first. If writing fails, a
    file already at `path` stays as it was.
    """
    if not isinstance(motion, Motion):
        raise TypeError(f"Call write_motion(path, motion) with a Motion; got {type(motion)}.")
    skeleton, values = motion.skeleton, motion.values
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"{motion.channels[column]} is {values[row, column]} in frame {motion.frames[row]}, "
            "which an AMC file cannot hold. Fill the gaps, or leave those frames out."
        )

    # Many readers skip exactly three lines, as the files of the CMU database have.
    header = ["# Written by kernfold", ":FULLY-SPECIFIED"]
    if motion.frame_rate is not None:
        header.append(f":SAMPLES-PER-SECOND {float(motion.frame_rate)!r}")
    header.append(":RADIANS\n" if skeleton.radians else ":DEGREES\n")
    with replacing(path) as file:
        file.write("\n".join(header).encode())
        for first in range(0, len(values), _FRAMES_PER_WRITE):
            some = slice(first, first + _FRAMES_PER_WRITE)
            block = values[some]
            if skeleton.radians:
                block = np.where(skeleton.is_angle, np.deg2rad(block), block)
            frames = motion.frames[some].tolist()
            file.write(core.format_amc(frames, block, skeleton.names, skeleton._widths))
