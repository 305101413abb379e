"""Plain readers and a writer for well-formed Acclaim files."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation


def read_skeleton(path):
    """Each bone's entries, and each one's parent."""
    bones, parents, section = [], {}, None
    for line in Path(path).read_text().lower().splitlines():
        key, *words = line.replace("(", " ").replace(")", " ").partition("#")[0].split() or [""]
        if key.startswith(":"):
            section = key
        elif section == ":hierarchy":
            parents.update(dict.fromkeys(words, key))
        elif section != ":bonedata" or key in ("", "end", "id"):
            continue
        elif key == "begin":
            bones.append(bone := {"limits": []})
        elif key in ("name", "dof"):
            bone[key] = words
        elif key == "axis":
            angles = [float(words["xyz".index(axis)]) for axis in words[3]]
            bone[key] = Rotation.from_euler(words[3], angles, degrees=True).as_matrix()
        elif key in ("direction", "length"):
            bone[key] = np.array(words, dtype=float)
        else:
            bone["limits"].append([float(word) for word in [key, *words][-2:]])
    return bones, parents


def read_motion(path, skeleton):
    """Frame numbers and values, for a file whose frames all list the bones in one order."""
    frames, words, owners = [], [], []
    for line in Path(path).read_text().splitlines():
        if line.isdigit():
            frames.append(int(line))
        elif frames:
            name, *own = line.split()
            words += own
            if len(frames) == 1:
                owners += [skeleton.names.index(name)] * len(own)
    values = np.array(words, dtype=float).reshape(len(frames), -1)
    return np.array(frames), values[:, np.argsort(owners, kind="stable")]


def write_motion(path, motion):
    bones = zip(motion.skeleton.names, motion.skeleton.freedoms, strict=True)
    template = "%d\n" + "".join(name + " %r" * len(own) + "\n" for name, own in bones if own)
    frames = zip(motion.frames.tolist(), motion.values.tolist(), strict=True)
    Path(path).write_text(":DEGREES\n" + "".join(template % (n, *row) for n, row in frames))
