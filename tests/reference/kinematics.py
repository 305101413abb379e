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


def place(skeleton, poses):
    """For all poses at once, of a skeleton whose only shifts are the root's.

    Returns the joints, and for each channel its bone and the axis that it turns about.
    """
    turns, ends, axes, first = [], [], {}, 0
    cos, sin = np.cos(np.deg2rad(poses)), np.sin(np.deg2rad(poses))
    for bone, (parent, own) in enumerate(zip(skeleton.parents, skeleton.freedoms, strict=True)):
        C = skeleton.axes[bone]
        frame = np.tile(C, (len(poses), 1, 1)) if parent < 0 else turns[parent] @ C
        start = skeleton.origin if parent < 0 else ends[parent]
        for c in reversed(range(first, first + len(own))):
            kind, i = own[c - first][0], "xyz".index(own[c - first][1])
            axes[c] = bone, frame[:, :, i].copy() if kind == "r" else C[np.newaxis, :, i]
            if kind == "t":
                start = start + poses[:, [c]] * C[:, i]
                continue
            u, v = frame[:, :, (i + 1) % 3], frame[:, :, (i + 2) % 3]
            u[:], v[:] = cos[:, [c]] * u + sin[:, [c]] * v, cos[:, [c]] * v - sin[:, [c]] * u
        first += len(own)
        turns.append(frame if parent < 0 else frame @ C.T)
        ends.append(start + turns[bone] @ (skeleton.directions[bone] * skeleton.lengths[bone]))
    return skeleton.length_unit * np.stack(ends, axis=1), [axes[c] for c in range(first)]


def jacobian(skeleton, pose, joints):
    (ends,), axes = place(skeleton, pose[np.newaxis])
    bones, axes = np.array([bone for bone, _ in axes]), np.vstack([axis for _, axis in axes])
    moves = np.eye(len(ends), dtype=bool)
    for bone, parent in enumerate(skeleton.parents[1:], 1):
        moves[bone] |= moves[parent]
    levers = ends[joints, np.newaxis] - ends[np.maximum(skeleton.parents, 0)][bones]
    turning = np.deg2rad(np.cross(axes, levers))
    J = np.where(skeleton.is_angle[:, np.newaxis], turning, skeleton.length_unit * axes)
    return (J * moves[joints][:, bones, np.newaxis]).transpose(0, 2, 1)
