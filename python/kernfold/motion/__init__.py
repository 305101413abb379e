"""Motion capture: Acclaim files, skeletons, model features and constraints on poses."""

from kernfold.motion._amc import read_motion, write_motion
from kernfold.motion._asf import read_skeleton
from kernfold.motion._constraints import JointPositions
from kernfold.motion._features import MotionFeatures
from kernfold.motion._motion import Motion
from kernfold.motion._skeleton import Skeleton

__all__ = [
    "JointPositions",
    "Motion",
    "MotionFeatures",
    "Skeleton",
    "read_motion",
    "read_skeleton",
    "write_motion",
]
