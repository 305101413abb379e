import pytest

from kernfold.datasets import fetch_cmu_walks
from kernfold.motion import read_motion, read_skeleton

# Small, but with every kind of channel, several orders of rotation and a root that is offset.
ASF = """\
# A comment
:version 1.10
:name crane
:units
  mass 1.0
  length 2.0
  angle deg
:documentation
  begin, end and length mean nothing here
:root
  order TZ RZ TX RX TY RY
  axis ZXY
  position 1 2 3
  orientation 10 20 30
:bonedata
  begin
    id 1
    name post
    direction 0 1 0
    length 3  # no channels
    axis 0 0 0 XYZ
  end
  begin
    name hook
    direction 0.6 0 0.8
    length 1
    axis 5 -15 25 YZX
    dof tx ty tz ry
    bodymass 2
  end
  begin
    name jib
    direction 1 0 0
    length 2
    axis 40 50 60 ZYX
    dof rz ry rx l
    limits (-180 180)
           (-inf inf)
           (-90, 90) (1.5 4)
  end
:hierarchy
  begin
    root post
    post jib
    jib hook
  end
"""
AMC = """\
#!OML:ASF crane.asf
:FULLY-SPECIFIED
:DEGREES
7
root 1 10 2 20 3 30
hook 0.1 0.2 0.3 45
jib 15 25 35 2.5
8
root 1.5 11 2.5 21 3.5 31
hook 0.2 0.3 0.4 -4.5e+001
jib 16 26 36 2.75
"""


@pytest.fixture
def saved(tmp_path):
    """Save text exactly as given, and return the path."""

    def save(text, name="file.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.fixture
def asf():
    return ASF


@pytest.fixture
def amc():
    return AMC


@pytest.fixture
def crane(saved):
    return read_motion(saved(AMC), read_skeleton(saved(ASF, "crane.asf")))


@pytest.fixture(scope="session")
def walk(fetch):
    """Read a trial of the CMU database, such as "35_01"."""
    return lambda trial: fetch(fetch_cmu_walks, trial).motions[0]
