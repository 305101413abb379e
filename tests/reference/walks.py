"""The tasks on the CMU walks, and the simple methods that the models must beat."""

import numpy as np

from kernfold.motion import JointPositions, MotionFeatures

TRAINING, HELD_OUT = ("35_02", "10_04", "16_15", "07_01"), ("35_01", "35_07", "07_02")
GAP = slice(10, 41)
ENDS = ("lhand", "rhand", "lfoot", "rfoot")


def fifty_features(motion):
    """Wang, Fleet and Hertzmann's: the root's steps, and all angles but the extremities'."""
    values, steps = motion.values.copy(), np.diff(motion.values[:, :3], axis=0)
    values[:, :3] = np.vstack([steps, steps[-1]])
    extremities = ("hand", "fingers", "thumb", "toes")
    return values[:, [not name[1:].startswith(extremities) for name in motion.channels]]


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def with_gap(sequence):
    gapped = sequence.copy()
    gapped[GAP] = np.nan
    return gapped


def best_window(training, gapped):
    n = len(gapped)
    windows = [rows[i : i + n] for rows in training for i in range(len(rows) - n + 1)]
    return min(windows, key=lambda window: np.nansum((window - gapped) ** 2))


def damped_least_squares(constraint, target, row, damping=1e-3):
    for _ in range(100):
        J = constraint.jacobian(row)
        weights = np.linalg.solve(J @ J.T + damping * np.eye(len(J)), target - constraint(row))
        row = row + J.T @ weights
    return row


def posing_errors(model, training, held_out):
    """Each method's mean distance from the joints that it is not given, and its error in angle."""
    features = MotionFeatures().fit(training)
    X, skeleton = features.transform(training), held_out[0].skeleton
    given = JointPositions(features, ENDS, skeleton=skeleton)
    others = JointPositions(features, sorted({*skeleton.names} - {*ENDS}), skeleton=skeleton)
    model, known = model.fit(X), np.array([given(row) for row in X])
    methods = {
        "model": lambda target: model.solve_pose(given, target).pose,
        "least squares": lambda target: damped_least_squares(given, target, X.mean(axis=0)),
        "nearest": lambda target: X[np.linalg.norm(known - target, axis=1).argmin()],
    }
    truths, errors = features.transform(held_out)[::6], {}
    for name, solve in methods.items():
        poses = np.array([solve(given(row)) for row in truths])
        misses = np.array([others(a) - others(b) for a, b in zip(poses, truths, strict=True)])
        errors[name] = np.linalg.norm(misses.reshape(-1, 3), axis=1).mean(), rms(poses - truths)
    return errors
