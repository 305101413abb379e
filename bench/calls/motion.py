"""ScaledGPLVM, GPDM and kernfold.motion, beside plain NumPy and scikit-learn."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import DATA
from motion import descend_in_numpy, motions, objective_of, state, walks
from scipy.optimize import minimize
from sklearn.impute import KNNImputer
from sklearn.neighbors import KernelDensity

from calls import CALLS, Call, Input, Trial, call
from kernfold import GPDM, ScaledGPLVM, motion
from kernfold._blas import serial_blas
from kernfold.motion import JointPositions, Motion, MotionFeatures
from reference import acclaim, kinematics, sequences
from reference import features as plain_features

FOLDER = TemporaryDirectory()
OURS, THEIRS = Path(FOLDER.name) / "ours.amc", Path(FOLDER.name) / "theirs.amc"
NAMES = {"ScaledGPLVM": ScaledGPLVM, "GPDM": GPDM}
TRAINING_ROWS = 300


def alone(peer):
    """NumPy's and SciPy's thread pools fight, so a peer that uses both is far quicker with none."""
    return serial_blas()(peer)


def cycles(rows, columns, seed=0):
    """Noisy sensors on a cycle of about 35 frames whose pace wanders."""
    shape, rng = np.random.default_rng(columns), np.random.default_rng([seed, rows, columns])
    phase = rng.uniform(0, 6) + np.cumsum(rng.normal(0.18, 0.01, rows))
    angles = np.outer(phase, shape.integers(1, 3, columns)) + shape.uniform(0, 6, columns)
    return np.sin(angles) + 0.05 * rng.normal(size=angles.shape)


@cache
@serial_blas()  # Or the threads of the peer's set-up would spin through our timing.
def fitted(kind, columns, frame):
    X = cycles(TRAINING_ROWS, columns, 1)
    model = NAMES[kind]().fit(Input(len(X), columns, "frame" if frame else "C").dress(X))
    if kind == "GPDM":
        return model, X, sequences.Sequences(model)
    return model, X, sequences.Process(model._decoder.posterior, sequences.matern, 1.0)


def prepared(name, input):
    """A model, its training rows, its NumPy twin, and new rows."""
    parts = fitted(name.split(".")[0], input.columns, input.form == "frame")
    return *parts, cycles(input.rows, input.columns)


@call(
    "ScaledGPLVM.fit", "ScaledGPLVM.fit_transform", usual=100, least=5, time=3, memory=2, dense=True
)
@call("GPDM.fit", "GPDM.fit_transform", usual=100, least=5, time=3, memory=2, dense=True)
def fit(name, input):
    """The peer is given our start for nothing, and takes as many iterations."""
    kind, method = name.split(".")
    X, make = cycles(input.rows, input.columns), NAMES[kind]
    table, start = input.dress(X), make(init="pca", max_iter=0).fit(X)
    n_iter = make(init="pca").fit(table).n_iter_
    objective, box = objective_of(start, X), state(start)
    return Trial(
        lambda: getattr(make(init="pca"), method)(table),
        "NumPy",
        alone(lambda: descend_in_numpy(objective, *box, n_iter)),
        (table,),
        n_iter * input.rows**2 * (input.rows * (1 + (kind == "GPDM")) + 3 * input.columns),
    )


@call("ScaledGPLVM.inverse_transform", "GPDM.inverse_transform", usual=2000, forms=False)
def decode(name, input):
    model, _, plain, _ = prepared(name, input)
    process = getattr(plain, "decoder", plain)
    Z = np.random.default_rng(0).normal(size=(input.rows, model.n_components))
    theirs = lambda: process.mean(Z) / model.feature_scales_ + model.mean_
    flops = 2 * input.rows * TRAINING_ROWS * input.columns
    return Trial(lambda: model.inverse_transform(Z), "NumPy", theirs, (Z,), flops)


@call("ScaledGPLVM.score_samples", "ScaledGPLVM.score", usual=500)
@call("GPDM.score_samples", "GPDM.score", usual=500)
def score(name, input):
    (model, X, _, new), method = prepared(name, input), name.split(".")[1]
    table, peer = input.dress(new), KernelDensity(bandwidth=0.2).fit(input.dress(X))
    ours, theirs = getattr(model, method), getattr(peer, method)
    return Trial(lambda: ours(table), "KernelDensity", lambda: theirs(table), (table,))


@call("ScaledGPLVM.sample", "GPDM.sample", usual=2000, forms=False)
def sample(name, input):
    model, X, _, _ = prepared(name, input)
    peer, n = KernelDensity(bandwidth=0.2).fit(X), input.rows
    return Trial(lambda: model.sample(n, 0), "KernelDensity", lambda: peer.sample(n, 0))


@call("ScaledGPLVM.impute", usual=500)
def impute(name, input):
    model, X, _, new = prepared(name, input)
    new[np.arange(len(new)), np.arange(len(new)) % input.columns] = np.nan
    table, peer = input.dress(new), KNNImputer().fit(input.dress(X))
    return Trial(lambda: model.impute(table), "KNNImputer", lambda: peer.transform(table), (table,))


@call("ScaledGPLVM.transform", usual=100)
def place(name, input):
    """The peer descends for all rows at once, and only from the nearest training row."""
    model, _, process, new = prepared(name, input)
    table, Y = input.dress(new), model._units.to_model(new)

    def loss(point):
        mean, c, pull_back = process.predict(Z := point.reshape(len(Y), -1))
        misfits, d = ((mean - Y) ** 2).sum(axis=1) / c, Y.shape[1]
        gradient = pull_back((mean - Y) / c[:, np.newaxis], (d - misfits) / (2 * c)) + Z
        return ((misfits + d * np.log(c)).sum() + point @ point) / 2, gradient.ravel()

    def theirs():
        nearest = sequences.cdist(Y, model._decoder.rows, "sqeuclidean").argmin(axis=1)
        return minimize(loss, process.inputs[nearest].ravel(), jac=True, method="L-BFGS-B")

    return Trial(lambda: model.transform(table), "NumPy", alone(theirs), (table,))


@call("ScaledGPLVM.solve_pose", usual=100, least=5, columns=56, wide=0, time=1, forms=False)
@serial_blas()
def pose(name, input):
    """Rows are the training poses. The peer has our kinematics, and starts at the nearest pose."""
    (training,) = motions(["35_02"], 1)
    features = MotionFeatures().fit(training)
    X = features.transform(training)[np.linspace(0, len(training) - 1, input.rows).astype(int)]
    X += np.random.default_rng(0).normal(0, 1e-3, X.shape)
    model, ends = ScaledGPLVM(init="pca").fit(X), JointPositions(features, walks.ENDS)
    target, d = ends(features.transform(motions(["35_01"], 1))[50]), X.shape[1]
    process = sequences.Process(model._style.typical, sequences.matern, 1.0)
    root, weights = np.linalg.cholesky(model._style.covariance), model.feature_scales_
    whiten, moves = np.linalg.inv(root), root / weights[:, np.newaxis]

    def loss(point):
        mean, c, pull_back = process.predict(point[np.newaxis, d:])
        error = point[:d] - whiten @ mean[0]
        by_latent = pull_back(-(error @ whiten)[np.newaxis], np.array([25.0]))[0]
        return error @ error / 2 + 25 * c[0], np.concatenate([error, by_latent])

    def theirs():
        row = lambda point: model.mean_ + moves @ point[:d]
        i = np.argmin([np.linalg.norm(ends(pose) - target) for pose in X[:: 1 + len(X) // 512]])
        i *= 1 + len(X) // 512
        start = np.r_[whiten @ ((X[i] - model.mean_) * weights), model.embedding_[i]]
        slopes = lambda point: np.c_[ends.jacobian(row(point)) @ moves, np.zeros((12, 2))]
        goal = {"type": "eq", "fun": lambda point: ends(row(point)) - target, "jac": slopes}
        return minimize(loss, start, jac=True, constraints=goal, tol=1e-3)

    return Trial(lambda: model.solve_pose(ends, target), "SciPy's SLSQP", alone(theirs))


@call("GPDM.transform", "GPDM.impute", usual=100, least=2, dense=True)
def follow(name, input):
    model, _, plain, new = prepared(name, input)
    method = name.split(".")[1]
    if method == "impute":
        new[np.arange(len(new)) % 50 >= min(30, len(new) // 2)] = np.nan
    table, theirs = input.dress(new), plain.mend if method == "impute" else plain.follow
    ours = getattr(model, method)
    return Trial(
        lambda: ours(table), "NumPy", alone(lambda: theirs(model._units.to_model(new))), (table,)
    )


@call("GPDM.forecast", "GPDM.forecast_latent", usual=500, forms=False)
@call("GPDM.forecast std", usual=50, forms=False, time=2)
def forecast(name, input):
    (model, _, plain, _), n = prepared(name, input), input.rows
    if name.endswith("latent"):
        theirs = lambda: plain.mean_path(model.embedding_[-1], n)
        return Trial(lambda: model.forecast_latent(n), "NumPy", theirs)
    std = name.endswith("std")
    return Trial(
        lambda: model.forecast(n, std), "NumPy", alone(lambda: plain.forecast(n, 32 * std))
    )


def captured(frames):
    """A real walk, played to and fro for as many frames as are asked for."""
    (walk,) = motions(["35_01"], 1)
    return Motion(walk.skeleton, np.pad(walk.values, [(0, frames), (0, 0)], "reflect")[:frames])


def over_frames(*names, least=1, forms=False):
    return call(*names, usual=500, least=least, columns=62, wide=0, forms=forms)


def once(*names):
    """For calls on one pose or one skeleton, which have no size."""

    def register(prepare):
        input = Input(1, 62)
        for name in names:
            bound = lambda input, name=name: prepare(name, input)
            CALLS.append(Call(name, bound, [input], input, None, 1, 1, False))

    return register


@over_frames("read_motion", "write_motion")
def files(name, input):
    walk = captured(input.rows)
    writes = lambda: motion.write_motion(OURS, walk), lambda: acclaim.write_motion(THEIRS, walk)
    reads = (
        lambda: motion.read_motion(OURS, walk.skeleton),
        lambda: acclaim.read_motion(OURS, walk.skeleton),
    )
    writes[0]()
    ours, theirs = reads if name == "read_motion" else writes
    return Trial(ours, "Python", theirs)


@over_frames("MotionFeatures.fit", "MotionFeatures.fit_transform", least=3)
@over_frames("MotionFeatures.transform")
def describe(name, input):
    walk, features = captured(input.rows), MotionFeatures().fit(captured(300))
    travel, method = features.travel_, name.split(".")[1]

    def theirs():
        mean, kept = features.mean_pose_, features.channels_
        if "fit" in method:
            mean, kept = plain_features.fit(walk, travel)
        return method == "fit" or plain_features.describe(walk, travel, mean)[:, kept]

    return Trial(lambda: getattr(features, method)(walk), "NumPy", theirs)


@over_frames("MotionFeatures.inverse_transform", forms=True)
def restore(name, input):
    features = MotionFeatures().fit(captured(300))
    X = input.dress(features.transform(captured(input.rows + 1))[:-1])
    theirs = lambda: plain_features.restore(features, X)
    traffic = 8 * input.rows * (62 + X.shape[1])
    return Trial(lambda: features.inverse_transform(X), "NumPy", theirs, (X,), traffic=traffic)


@over_frames("Motion.positions")
@over_frames("Skeleton.positions", forms=True)
def positions(name, input):
    walk = captured(input.rows)
    poses, skeleton = input.dress(walk.values), walk.skeleton
    ours = walk.positions if name.startswith("Motion") else lambda: skeleton.positions(poses)
    return Trial(ours, "NumPy", lambda: kinematics.place(skeleton, np.asarray(poses)))


@over_frames("Motion.with_gaps", least=3)
def gaps(name, input):
    walk = captured(input.rows + 1)[np.arange(input.rows + 1) != 1]
    theirs = lambda: plain_features.with_gaps(walk)
    return Trial(walk.with_gaps, "NumPy", theirs, traffic=2 * walk.values.nbytes)


@once("read_skeleton")
def skeleton_file(name, input):
    path = DATA / "cmu_mocap" / "35.asf"
    return Trial(lambda: motion.read_skeleton(path), "SciPy", lambda: acclaim.read_skeleton(path))


@once("Skeleton.index", "Skeleton.jacobian", "JointPositions.__call__", "JointPositions.jacobian")
def one_pose(name, input):
    walk = captured(300)
    skeleton, pose, features = walk.skeleton, walk.values[0], MotionFeatures().fit(walk)
    ends, row = JointPositions(features, walks.ENDS), features.transform(walk)[0]
    index = lambda: [skeleton.names.index(name.lower()) for name in walks.ENDS]
    jacobian = lambda: kinematics.jacobian(skeleton, pose, index())
    ours, theirs = {
        "Skeleton.index": (lambda: skeleton.index(walks.ENDS), index),
        "Skeleton.jacobian": (lambda: skeleton.jacobian(pose, walks.ENDS), jacobian),
        "JointPositions.__call__": (
            lambda: ends(row),
            lambda: kinematics.place(skeleton, pose[None]),
        ),
        "JointPositions.jacobian": (lambda: ends.jacobian(row), jacobian),
    }[name]
    return Trial(ours, "NumPy", theirs)
