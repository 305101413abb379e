"""Read Acclaim skeleton files (version 1.10 of the format)."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from kernfold.motion._skeleton import FREEDOMS, Skeleton
from kernfold.motion._text import FilePath, acclaim_text

_BLANKS = str.maketrans(",()", "   ")  # The format counts these as white space.
_SECTIONS = (":units", ":root", ":bonedata", ":hierarchy")
_KEYS = {*"name direction length axis dof limits order position orientation angle".split()}  # noqa: SIM905
_UNLIMITED = [-math.inf, math.inf]


@dataclass(slots=True)
class _Line:
    number: int
    key: str
    words: list[str]

    def fail(self, message: str) -> NoReturn:
        raise ValueError(f"line {self.number}: {message}")

    def take(self, count: int) -> list[str]:
        if len(self.words) != count:
            self.fail(f"{self.key!r} needs {count} value(s), but has {len(self.words)}.")
        return self.words

    def numbers(self, count: int, finite: bool = True) -> list[float]:
        try:
            values = list(map(float, self.take(count)))
        except ValueError:
            values = list(map(_number, self.take(count)))
        if not math.isfinite(sum(values)):
            for word, value in zip(self.words, values, strict=True):
                if math.isnan(value) or (finite and math.isinf(value)):
                    self.fail(f"{word[:40]!r} in {self.key!r} is not a finite number.")
        return values


class _Block(dict[str, _Line]):
    """The lines of a section or of one bone, by keyword. Vendors' own keywords are ignored."""

    def __init__(self, opening: _Line, lines: list[_Line]) -> None:
        self.opening, previous = opening, opening
        for line in lines:
            if previous.key == "limits" and not math.isnan(_number(line.key)):
                previous.words.extend([line.key, *line.words])
                continue
            if line.key in self:
                line.fail(f"{line.key!r} was already given on line {self[line.key].number}.")
            if line.key in _KEYS:
                self[line.key] = line
            previous = line

    def __missing__(self, key: str) -> NoReturn:
        self.opening.fail(f"the part that starts here has no {key!r}.")


@dataclass
class _Bone:
    line: _Line
    direction: list[float]
    length: float
    axes: list[float]  # Row by row.
    freedoms: tuple[str, ...]
    limits: list[float]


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
        sections = _split_sections(text)
        unit, radians = _read_units(sections.get(":units", []))
        root = _Block(sections[":root"][0], sections[":root"][1:])
        origin = np.array(root["position"].numbers(3) if "position" in root else [0.0] * 3)
        bones = {"root": _read_root(root, radians)}
        for opening, *lines in _split_blocks(sections[":bonedata"]):
            block = _Block(opening, lines)
            (name,) = block["name"].take(1)
            if name in bones:
                block["name"].fail(f"there is already a bone named {name!r}.")
            bones[name] = _read_bone(block, radians)
        parents = _read_hierarchy(sections[":hierarchy"], bones)
    names = _parents_first(list(bones), parents)
    index = {name: i for i, name in enumerate(names)}
    ordered = [bones[name] for name in names]
    return Skeleton(
        names=names,
        parents=(-1, *(index[parents[name]] for name in names[1:])),
        directions=np.array([bone.direction for bone in ordered]),
        lengths=np.array([bone.length for bone in ordered]),
        axes=np.array([bone.axes for bone in ordered]).reshape(-1, 3, 3),
        freedoms=tuple(bone.freedoms for bone in ordered),
        limits=np.array([limit for bone in ordered for limit in bone.limits]).reshape(-1, 2),
        origin=origin,
        length_unit=float(length_unit or unit),
        radians=radians,
    )


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _split_sections(text: str) -> dict[str, list[_Line]]:
    """The lines of each section that matters, starting with its own."""
    sections: dict[str, list[_Line]] = {}
    current: list[_Line] = []
    line = _Line(1, "", [])
    for number, raw in enumerate(text.translate(_BLANKS).split("\n"), 1):
        if not (words := raw.partition("#")[0].split()):
            continue
        line = _Line(number, words[0], words[1:])
        if line.key[0] != ":":
            current.append(line)
            continue
        if line.key == ":fully-specified":
            line.fail("this is a motion (AMC), not a skeleton (ASF).")
        if line.key in sections:
            line.fail(f"{line.key} appears twice.")
        current = [line]
        if line.key in _SECTIONS:
            sections[line.key] = current
            if line.words:  # An entry on the section's own line.
                current.append(_Line(number, line.words[0], line.words[1:]))
    for key in _SECTIONS[1:]:
        if key not in sections:
            line.fail(f"the file ends with no {key}. Is it cut off, or not ASCII or UTF-8 text?")
    return sections


def _split_blocks(section: list[_Line]) -> list[list[_Line]]:
    """The lines from each `begin` up to its `end`."""
    blocks: list[list[_Line]] = []
    inside = False
    for line in section[1:]:
        if inside == (line.key == "begin"):
            line.fail(f"expected {'end' if inside else 'begin'!r}, but found {line.key[:40]!r}.")
        if not inside:
            blocks.append([])
        if inside := line.key != "end":
            blocks[-1].append(line)
    if inside:
        section[-1].fail(f"the 'begin' on line {blocks[-1][0].number} has no 'end'. Is it cut off?")
    return blocks


def _read_units(section: list[_Line]) -> tuple[float, bool]:
    units = _Block(section[0], section[1:]) if section else {}
    length = units["length"].numbers(1)[0] if "length" in units else 1.0
    if length <= 0:
        units["length"].fail("the unit of length must be positive.")
    (angle,) = units["angle"].take(1) if "angle" in units else ["deg"]
    if angle not in ("deg", "degree", "degrees", "rad", "radian", "radians"):
        units["angle"].fail(f"the unit of angle must be 'deg' or 'rad'; got {angle[:40]!r}.")
    return length, angle.startswith("rad")


def _rotation(line: _Line, angles: list[float], order: str, radians: bool) -> list[float]:
    """Turn by the x, y and z `angles` about the fixed axes, taken in `order`."""
    if sorted(order) != ["x", "y", "z"]:
        line.fail(f"the order of rotation must be like XYZ; got {order[:40]!r}.")
    rows = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]
    for axis in map("xyz".index, order):
        if angle := angles[axis] if radians else math.radians(angles[axis]):
            c, s, u, v = math.cos(angle), math.sin(angle), (axis + 1) % 3, (axis + 2) % 3
            (a, b, d), (x, y, z) = rows[u], rows[v]
            rows[u] = c * a - s * x, c * b - s * y, c * d - s * z
            rows[v] = s * a + c * x, s * b + c * y, s * d + c * z
    return [*rows[0], *rows[1], *rows[2]]


def _read_freedoms(line: _Line, allowed: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(line.words) & set(allowed)) != len(line.words):
        line.fail(f"{line.key!r} takes each of {', '.join(allowed)} at most once, and no other.")
    return tuple(line.words)


def _read_root(root: _Block, radians: bool) -> _Bone:
    freedoms = _read_freedoms(root["order"], FREEDOMS[:-1])
    angles = root["orientation"].numbers(3) if "orientation" in root else [0.0] * 3
    line = root["axis"] if any(angles) else root.get("axis", _Line(0, "axis", ["xyz"]))
    axes = _rotation(line, angles, line.take(1)[0], radians)
    return _Bone(root.opening, [0.0] * 3, 0.0, axes, freedoms, _UNLIMITED * len(freedoms))


def _read_bone(bone: _Block, radians: bool) -> _Bone:
    direction, (length,) = bone["direction"].numbers(3), bone["length"].numbers(1)
    norm = math.hypot(*direction)
    if length and not norm:
        bone["direction"].fail("a bone that has a length needs a direction that is not zero.")
    *angles, order = (axis := bone["axis"]).take(4)
    axes = _rotation(axis, _Line(axis.number, axis.key, angles).numbers(3), order, radians)
    freedoms = _read_freedoms(bone["dof"], FREEDOMS) if "dof" in bone else ()
    limits = _UNLIMITED * len(freedoms)
    if "limits" in bone:
        limits = bone["limits"].numbers(len(limits), finite=False)
    if radians:
        limits = [
            math.degrees(x) if freedoms[i // 2][0] == "r" else x for i, x in enumerate(limits)
        ]
    return _Bone(bone["name"], [x / (norm or 1) for x in direction], length, axes, freedoms, limits)


def _read_hierarchy(section: list[_Line], bones: dict[str, _Bone]) -> dict[str, str]:
    parents: dict[str, str] = {}
    for block in _split_blocks(section):
        for line in block[1:]:
            for name in (line.key, *line.words):
                if name not in bones:
                    line.fail(f"no bone named {name[:40]!r} is defined under :bonedata.")
            for child in line.words:
                if child == "root" or child in parents:
                    line.fail(f"{child!r} is the root, or already has a parent.")
                parents[child] = line.key
    joined = {"root"}
    for name, bone in bones.items():
        chain, link = set(), name
        while link not in joined:
            if link in chain or link not in parents:
                bone.line.fail(
                    f":hierarchy (line {section[0].number}) does not join {name!r} to the root."
                )
            chain.add(link)
            link = parents[link]
        joined |= chain
    return parents


def _parents_first(names: list[str], parents: dict[str, str]) -> tuple[str, ...]:
    """The file's order, with a parent moved forward where it follows its child."""
    placed = {"root": None}
    for name in names:
        chain = []
        while name not in placed:
            chain.append(name)
            name = parents[name]
        placed.update(dict.fromkeys(reversed(chain)))
    return tuple(placed)
