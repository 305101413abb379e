"""Processor time and memory on many rows, and the accuracy that the approximations cost.

Usage: python bench/adaptation_scale.py [sparse | GFK | Landmark | Alignment | exact ...]
"""

import sys
from time import process_time

import numpy as np
from harness import peak_megabytes
from scipy import sparse

import kernfold
from kernfold import AlignmentClassifier, GFKClassifier, LandmarkClassifier


def domains(n_rows, n_features=800):
    """Ten classes of four clusters each, seen through two different random networks."""
    rng = np.random.default_rng(0)
    centres, mixing = rng.normal(size=(40, 16)), rng.normal(size=(16, n_features))
    for _ in range(2):
        own = (mixing + 0.9 * rng.normal(size=mixing.shape)) / 4
        clusters = rng.integers(40, size=n_rows)
        X = (centres[clusters] + 0.8 * rng.normal(size=(n_rows, 16))) @ own
        for block in np.array_split(X, 50):
            np.tanh(block + rng.normal(size=block.shape), out=block)
        yield from (X, clusters % 10)


def documents():
    """Two domains of 2,000 documents of 300 words, from a vocabulary of 200,000."""
    rng = np.random.default_rng(0)
    for offset in (0, 300):
        y = rng.integers(10, size=2000)
        words = (200_000 ** rng.random((2000, 300))).astype(int) + offset
        words[:, :30] = 1000 + 100 * y[:, None] + rng.integers(150, size=(2000, 30))
        entries = np.ones(words.size), (np.arange(words.size) // 300, words.ravel() % 200_000)
        yield from (sparse.csr_array(entries, (2000, 200_000)), y)


def run(title, model, source, *arguments):
    Xs, ys, Xt, yt = source(*arguments)
    start = process_time()
    model.fit(Xs, ys, X_target=Xt)
    fitted = process_time()
    accuracy = 100 * model.score(Xt, yt)
    times = f"fit {fitted - start:.2f} s, predict {process_time() - fitted:.2f} s"
    print(f"{title}: {times}, accuracy {accuracy:.1f}", flush=True)


def measure(limit, *arguments):
    peak = peak_megabytes(run, *arguments) / 1000
    verdict = "met" if peak < limit else "MISSED"
    print(f"  peak {peak:.2f} GB with the data (limit {limit} GB, {verdict})", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["sparse", "GFK", "Landmark", "Alignment", "exact"]:
        if part == "sparse":
            measure(1.5, "GFK, sparse 2,000 x 200,000", GFKClassifier(n_components=20), documents)
        elif part == "exact":
            for model in [
                AlignmentClassifier(n_anchors=None),
                AlignmentClassifier(),
                LandmarkClassifier(max_landmarks=3000),
                LandmarkClassifier(block_size=1500, max_landmarks=3000),
                LandmarkClassifier(block_size=1500, max_landmarks=500),
            ]:
                run(f"{model}, 3,000 rows", model, domains, 3000)
        else:
            for n_rows in (5000, 50_000):
                model = getattr(kernfold, f"{part}Classifier")()
                measure(4, f"{part}, {n_rows:,} rows", model, domains, n_rows)
