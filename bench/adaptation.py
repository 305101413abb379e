"""Principal angles, the flow, landmarks and whole classifiers, beside SciPy, piqp and NumPy."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import office
from adaptation_piqp import piqp_weights, supported_weights
from harness import compare, seconds
from scipy import linalg

from kernfold import AlignmentClassifier, GeodesicFlowKernel, GFKClassifier, LandmarkClassifier
from kernfold.adaptation import mmd, principal_angles, select_landmarks

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference import adaptation as reference
from reference import adaptive_classifiers as plain

(Xs, ys), (Xt, yt) = office.domain("C"), office.domain("A")
S, T = reference.standardize(Xs), reference.standardize(Xt)


def numpy_flow(d):
    return reference.closed_form_factor(*(reference.principal_axes(X, d) for X in (S, T)))


def flow():
    A, B = np.random.default_rng(0).normal(size=(2, 800, 20))
    for kind, pair in [("random", (A, B)), ("close", (A, A + 0.01 * B))]:
        ours = seconds(partial(principal_angles, *pair), 0.3)
        theirs = seconds(partial(linalg.subspace_angles, *pair), 0.3)
        compare(f"principal angles, 800 x 20, {kind}", ours, "SciPy", theirs, 3)
    ours = seconds(lambda: GeodesicFlowKernel(20).fit(S, X_target=T))
    compare("GFK fit, Caltech to Amazon, d = 20", ours, "NumPy", seconds(lambda: numpy_flow(20)), 3)
    theirs = seconds(lambda: reference.median_mmd(S, T))
    compare("mmd, Caltech and Amazon", seconds(lambda: mmd(S, T)), "NumPy", theirs, 2)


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
