"""Principal angles, the flow, landmarks and whole classifiers, beside SciPy, piqp and NumPy."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import office
import piqp
from harness import compare, seconds
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances

from kernfold import AlignmentClassifier, GeodesicFlowKernel, GFKClassifier, LandmarkClassifier
from kernfold.adaptation import mmd, principal_angles, select_landmarks

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference import adaptation as reference
from reference import adaptive_classifiers as plain

(Xs, ys), (Xt, yt) = office.domain("C"), office.domain("A")
S, T = reference.standardize(Xs), reference.standardize(Xt)


def numpy_flow(d):
    Ps, Pt = reference.principal_axes(S, d), reference.principal_axes(T, d)
    U, cosines, Vt = np.linalg.svd(Ps.T @ Pt)
    A, B, angles = Ps @ U, Pt @ Vt.T, np.arccos(cosines)
    sinc = np.sinc(angles / np.pi)
    along = (A + B) * np.sqrt((1 + sinc) / 2) / (2 * np.cos(angles / 2))
    return np.c_[along, (B - A) * np.sqrt((1 - sinc) / 2) / (2 * np.sin(angles / 2))]


def numpy_mmd():
    squares, m = euclidean_distances(np.vstack([S, T]), squared=True), len(S)
    K = np.exp(squares / -np.median(squares[np.triu_indices(len(squares), 1)]))
    return np.sqrt(K[:m, :m].mean() - 2 * K[:m, m:].mean() + K[m:, m:].mean())


def piqp_weights(A, g, E, masses, tolerance=None):
    solver = piqp.DenseSolver()
    if tolerance:  # An interior-point method shows the support only once its gap is tiny.
        solver.settings.eps_duality_gap_abs = solver.settings.eps_duality_gap_rel = tolerance
    solver.setup(
        np.asfortranarray(2 * A), -2 * g, np.asfortranarray(E), masses, x_l=np.zeros(len(g))
    )
    solver.solve()
    return solver.result.x.copy()


def supported_weights(A, g, E, masses):
    spread = 1 - A.mean()
    return piqp_weights((A - 1) / spread + 1, (g - 1) / spread + 1, E, masses, 1e-12)


def flow():
    A, B = np.random.default_rng(0).normal(size=(2, 800, 20))
    for kind, pair in [("random", (A, B)), ("close", (A, A + 0.01 * B))]:
        ours = seconds(partial(principal_angles, *pair), 0.3)
        theirs = seconds(partial(linalg.subspace_angles, *pair), 0.3)
        compare(f"principal angles, 800 x 20, {kind}", ours, "SciPy", theirs, 3)
    ours = seconds(lambda: GeodesicFlowKernel(20).fit(S, X_target=T))
    compare("GFK fit, Caltech to Amazon, d = 20", ours, "NumPy", seconds(lambda: numpy_flow(20)), 3)
    compare("mmd, Caltech and Amazon", seconds(lambda: mmd(S, T)), "NumPy", seconds(numpy_mmd), 2)


def landmarks():
    result, L = select_landmarks(S, ys, T, 20), numpy_flow(20)
    programmes = [
        reference.landmark_programme(S @ L, ys, T @ L, width) for width in result.bandwidths
    ]
    solutions = []
    theirs = seconds(lambda: solutions.extend(piqp_weights(*each) for each in programmes))
    compare(
        "13 landmark scales", seconds(lambda: select_landmarks(S, ys, T, 20)), "piqp", theirs, 10
    )
    excess = max(
        (ours @ A @ ours - 2 * g @ ours) - (peer @ A @ peer - 2 * g @ peer)
        for ours, peer, (A, g, _, _) in zip(result.weights, solutions, programmes, strict=False)
    )
    print(f"  largest excess of our objective over piqp's: {excess:.1e} (limit 1e-8)")


def whole_fit(model, version):
    scores = []
    ours = seconds(lambda: model.fit(Xs, ys, X_target=Xt).predict(Xt))
    theirs = seconds(lambda: scores.append(version(Xs, ys, Xt)))
    compare(f"{model}, fit and predict", ours, "NumPy", theirs, 10)
    accuracy = np.mean(scores[0].argmax(axis=1) == yt)
    print(f"  accuracy: kernfold {model.score(Xt, yt):.3f}, NumPy {accuracy:.3f}")


def classifiers():
    whole_fit(GFKClassifier(), plain.gfk_scores)
    whole_fit(LandmarkClassifier(), partial(plain.landmark_scores, solve=supported_weights))
    whole_fit(AlignmentClassifier(), plain.alignment_scores)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["flow", "landmarks", "classifiers"]:
        globals()[part]()
