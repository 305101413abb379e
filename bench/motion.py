"""ScaledGPLVM and GPDM beside plain NumPy and GPy, dragging a pose, and the other calls."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import DATA, compare, seconds, show
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from kernfold.datasets import fetch_cmu_walks
from kernfold.latent import GPDM, ScaledGPLVM
from kernfold.motion import JointPositions, MotionFeatures, read_motion, write_motion

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from reference import walks


def motions(trials, step):
    return [motion[::step] for motion in fetch_cmu_walks(trials, data_home=DATA).motions]


def gaussian(K, Y, weighted):
    """Minus the log likelihood, and its derivatives by K and by Y."""
    (n, d), factor = Y.shape, cho_factor(K, lower=True)
    inverse = cho_solve(factor, np.eye(n))
    A = inverse @ Y
    misfits = (A * Y).sum(axis=0)
    squares = n / (misfits + 1) if weighted else np.ones(d)
    loss = d * np.log(factor[0].diagonal()).sum() + n * d * np.log(2 * np.pi) / 2
    loss += (squares @ (misfits + weighted) - n * np.log(squares).sum()) / 2
    return loss, (d * inverse - (A * squares) @ A.T) / 2, A


def by_inputs(H, X):
    return 2 * (H @ X - H.sum(axis=1)[:, np.newaxis] * X)


def observation(X, Y, length_scale, noise):
    r = np.sqrt(3) * cdist(X, X) / length_scale
    decay = np.exp(-r)
    loss, G, _ = gaussian((1 + r) * decay + noise, Y, True)
    return loss, by_inputs(G * decay * (3 / length_scale**2), X), G


def scaled_objective(Y, q):
    def objective(point):
        X, noise = point[:-1].reshape(-1, q), np.exp(point[-1])
        loss, dX, G = observation(X, Y, 1.0, noise * np.eye(len(X)))
        return loss + (X**2).sum() / 2, np.r_[(dX + X).ravel(), noise * G.trace()]

    return objective


def dynamical_objective(Y, q, lengths, pace):
    n, weight, firsts = len(Y), max(Y.shape[1] / q, 15), np.cumsum(lengths) - lengths
    later = np.setdiff1d(np.arange(n), firsts)
    times = np.arange(n) / pace + 100 * np.repeat(np.arange(len(lengths)), lengths)
    lingering = np.exp(-np.abs(times[:, np.newaxis] - times))

    def objective(point):
        X = point[:-6].reshape(n, q)
        length, noise, drift, amplitude, reach, jitter = np.exp(point[-6:])
        loss, dX, G = observation(X, Y, length, noise * np.eye(n) + drift * lingering)
        d_theta = [-(dX * X).sum(), noise * G.trace(), drift * (G * lingering).sum()]

        inputs = X[later - 1]
        K = amplitude * np.exp(-cdist(inputs, inputs, "sqeuclidean") / (2 * reach**2))
        prior, G, A = gaussian(K + jitter * np.eye(len(later)), X[later] - inputs, False)
        d_inputs = by_inputs(H := G * K, inputs) / reach**2
        d_own = np.array([H.sum(), -(d_inputs * inputs).sum(), jitter * G.trace()])
        dX[later - 1] += weight * (d_inputs - A)
        dX[later] += weight * A
        dX[firsts] += weight * X[firsts]

        C = X - X.mean(axis=0)
        S, excess = C.T @ C / n, np.maximum((C**2).mean(axis=1) - 1.5, 0)
        hold = S.trace() - np.linalg.slogdet(S)[1] + 20 * np.mean(excess**2)
        dC = C - C @ np.linalg.inv(S) + 40 / q * excess[:, np.newaxis] * C
        dX += weight * len(later) / n * (dC - dC.mean(axis=0))
        loss += weight * (prior + (X[firsts] ** 2).sum() / 2 + len(later) * hold / 2)
        return loss, np.r_[dX.ravel(), d_theta, weight * d_own]

    return objective


def state(model):
    """The latents and log hyperparameters of a model, and their bounds."""
    parts = [(model.embedding_.ravel(), np.tile([-np.inf, np.inf], (model.embedding_.size, 1)))]
    parts.append((model.kernel_.theta, model.kernel_.bounds))
    if isinstance(model, GPDM):
        parts.append((np.log([model.drift_variance_]), np.log([[1e-6, 10]])))
        parts.append((model.dynamics_kernel_.theta, model.dynamics_kernel_.bounds))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def objective_of(model, X):
    Y = (X - X.mean(axis=0)) / X.std(axis=0)
    if isinstance(model, GPDM):
        return dynamical_objective(Y, 3, model.lengths_, model.correlation_time_)
    return scaled_objective(Y, 2)


def descend_in_numpy(objective, start, bounds, max_iter, goal=-np.inf):
    def stop(intermediate_result):
        if intermediate_result.fun <= goal:
            raise StopIteration

    options = {"maxiter": max_iter, "maxcor": 20, "ftol": 0}
    return minimize(objective, start, jac=True, bounds=bounds, options=options, callback=stop)


def beside_numpy(name, fit, X):
    """SciPy's L-BFGS from our start: for as many iterations, and until its loss is as low."""
    model, box = fit(), state(fit(max_iter=0))
    objective, results = objective_of(model, X), []
    goal, ours = objective(state(model)[0])[0], seconds(fit, 1)

    def timed(threads, *limits):
        with threadpool_limits(threads, "blas"):
            return seconds(lambda: results.append(descend_in_numpy(objective, *box, *limits)), 0.5)

    # NumPy's and SciPy's thread pools fight, so they get whichever of 1 and all threads is faster.
    threads = min([1, None], key=lambda threads: timed(threads, 10, -np.inf))
    theirs = timed(threads, model.n_iter_, -np.inf)
    compare(f"{name}, {model.n_iter_} iterations each", ours, "NumPy", theirs, 10)
    theirs = timed(threads, 1000, goal)
    compare(f"{name}, to a loss of {goal:.0f}", ours, "NumPy", theirs, 10)
    print(f"  NumPy took {results[-1].nit} iterations to reach {results[-1].fun:.0f}")


def fits(X, lengths):
    size = "{} x {}".format(*X.shape)
    beside_numpy(
        f"ScaledGPLVM from PCA, {size}",
        lambda **options: ScaledGPLVM(init="pca", **options).fit(X),
        X,
    )
    beside_numpy(
        f"GPDM, {size}",
        lambda **options: GPDM(**options).fit(X, lengths),
        X,
    )


def beside_gpy(X, lengths):
    import GPy

    Y = (X - X.mean(axis=0)) / X.std(axis=0)
    for q, fit in [(2, lambda: ScaledGPLVM().fit(X)), (3, lambda: GPDM().fit(X, lengths))]:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "blas"):
            theirs = seconds(lambda q=q: GPy.models.GPLVM(Y, q).optimize())
        compare(f"default {type(fit()).__name__}", seconds(fit), "GPy's GPLVM", theirs, 10)


def dragging():
    training = motions(["35_02", "35_07"], 2)
    features = MotionFeatures().fit(training)
    model = ScaledGPLVM().fit(features.transform(training)[:200])
    other = ScaledGPLVM().fit(features.transform(motions(["07_01"], 2)))
    rows = features.transform(motions(["35_01"], 1))[:120]
    hand, ends = JointPositions(features, "rhand"), JointPositions(features, walks.ENDS)
    outward = hand(rows[0]) + np.linspace(0, 20, 120)[:, np.newaxis] * [0, 0, 1]
    for name, constraint, targets, options in [
        ("one hand", hand, [*map(hand, rows)], {}),
        ("hands and feet", ends, [*map(ends, rows)], {}),
        ("hands and feet, two styles", ends, [*map(ends, rows)], {"other": other}),
        ("hands and feet, no Jacobian", lambda row: ends(row), [*map(ends, rows)], {}),
        ("one hand, mostly out of reach", hand, outward, {}),
    ]:

        def drag(constraint=constraint, targets=targets, options=options, result=None):
            for target in targets:
                result = model.solve_pose(constraint, target, result, **options)

        with warnings.catch_warnings(action="ignore"):
            print(f"dragging {name}: {120 / seconds(drag):.0f} solves a second (target 120)")
    print(f"a solve with no start: {show(seconds(lambda: model.solve_pose(ends, ends(rows[9]))))}")


def other_calls(X, lengths):
    model, (motion,) = GPDM().fit(X, lengths), motions(["35_01"], 1)
    gapped = walks.with_gap(walks.fifty_features(motion[::4])[:50])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walk.amc")
        for name, call in {
            "write 358 frames": lambda: write_motion(path, motion),
            "read 358 frames": lambda: read_motion(path, motion.skeleton),
            "positions of 358 frames": motion.positions,
            "features of 358 frames": lambda: MotionFeatures().fit_transform(motion),
            "impute 31 of 50 frames": lambda: model.impute(gapped),
            "impute 310 of 500 frames": lambda: model.impute(np.tile(gapped, (10, 1))),
            "forecast 500 steps": lambda: model.forecast(500),
            "forecast 5,000 steps": lambda: model.forecast(5000),
            "forecast 500 steps with deviations": lambda: model.forecast(500, return_std=True),
        }.items():
            print(f"{name}: {show(seconds(call, 0.5))}", flush=True)


if __name__ == "__main__":
    sequences = [walks.fifty_features(motion) for motion in motions(walks.TRAINING, 4)]
    X, lengths = np.vstack(sequences), np.array([len(rows) for rows in sequences])
    one = walks.fifty_features(motions(["07_01"], 2)[0][:130])
    parts = {
        "fits": lambda: (fits(one, np.array([130])), fits(X, lengths)),
        "dragging": dragging,
        "calls": lambda: other_calls(X, lengths),
        "gpy": lambda: beside_gpy(X, lengths),
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
