"""Slow, obvious forward kinematics, on SciPy's rotations."""

import numpy as np
from scipy.spatial.transform import Rotation


def positions(skeleton, pose):
    channels, turns, ends = iter(pose), [], []
    for bone, parent in enumerate(skeleton.parents):
        own = {freedom: next(channels) for freedom in skeleton.freedoms[bone]}
        M, C = np.eye(3), skeleton.axes[bone]
        for freedom, value in own.items():
            if freedom[0] == "r":
                M = Rotation.from_euler(freedom[1], value, degrees=True).as_matrix() @ M
        shift = C @ [own.get("t" + axis, 0) for axis in "xyz"]
        turns.append(C @ M if parent < 0 else turns[parent] @ C @ M @ C.T)
        start = skeleton.origin + shift if parent < 0 else ends[parent] + turns[parent] @ shift
        length = own.get("l", skeleton.lengths[bone])
        ends.append(start + turns[bone] @ skeleton.directions[bone] * length)
    return skeleton.length_unit * np.array(ends)
