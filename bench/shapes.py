"""Labelled data sets for judging clustering: the paper's, those that chose the defaults, and more.

Each function returns a dict of (X, labels). Seeds from 200 up had no part in choosing a default.
"""

import numpy as np
from harness import DATA
from sklearn import datasets
from sklearn.preprocessing import scale

from kernfold.datasets import fetch_warped_mixture

SHAPES = ("two_curve", "three_semi", "two_circle", "pinwheel")
TABLES = ("iris", "glass", "wine", "vowel")


def published():
    return {
        name: fetch_warped_mixture(name, data_home=DATA, return_X_y=True)
        for name in SHAPES + TABLES
    }


def _join(parts, noise, rng):
    X = np.concatenate(parts)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return X + noise * rng.standard_normal(X.shape), labels


def _polar(radius, angle):
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def pinwheel(n, arms, rng):
    radii = 1 + 0.3 * rng.standard_normal((arms, n // arms))
    turn = 2 * np.pi / arms
    return _join([_polar(r, k * turn + 0.25 * np.exp(r)) for k, r in enumerate(radii)], 0.04, rng)


def spirals(n, arms, turns, noise, rng):
    along = np.sqrt(rng.uniform(0.05, 1, (arms, n // arms)))
    parts = [_polar(t, 2 * np.pi * (turns * t + k / arms)) for k, t in enumerate(along)]
    return _join(parts, noise, rng)


def _digits(classes, n):
    X, labels = datasets.load_digits(return_X_y=True)
    rows = np.flatnonzero(np.isin(labels, classes))[:n]
    return X[rows], labels[rows]


def tuning():
    """With the paper's, these did most to choose the defaults."""
    rng = np.random.default_rng(0)
    X, labels = datasets.make_blobs(200, random_state=170)
    cancer, malignant = datasets.load_breast_cancer(return_X_y=True)
    return {
        "moons": datasets.make_moons(200, noise=0.08, random_state=0),
        "rings": datasets.make_circles(200, noise=0.05, factor=0.5, random_state=0),
        "spirals": spirals(200, 2, 1.0, 0.02, rng),
        "pinwheel of 3": pinwheel(150, 3, rng),
        "sheared blobs": (X @ [[0.6, -0.6], [-0.4, 0.8]], labels),
        "unequal blobs": datasets.make_blobs(200, cluster_std=[1, 2.5, 0.5], random_state=170),
        "7 blobs in 5-D": datasets.make_blobs(175, 5, centers=7, random_state=1),
        "one blob": (rng.standard_normal((120, 2)), np.zeros(120)),
        "one arc": _join([_polar(1, rng.uniform(0, 4, 120))], 0.06, rng),
        "digits 0-4": _digits(range(5), 200),
        "breast cancer": (scale(cancer[::3]), malignant[::3]),
        "noisy moons": datasets.make_moons(150, noise=0.1, random_state=12),
        "clean rings": datasets.make_circles(160, noise=0.02, factor=0.3, random_state=2),
        "pinwheel of 5": pinwheel(200, 5, rng),
        "near blobs": datasets.make_blobs(
            200, centers=4 * np.indices((2, 2)).reshape(2, 4).T, random_state=4
        ),
        "one blob in 6-D": (rng.standard_normal((150, 6)) * np.arange(1, 7), np.zeros(150)),
        "arcs in 8-D": _join(
            [np.pad(_polar(r, rng.uniform(0, 4, 100)), [(0, 0), (0, 6)]) for r in (1, 2)], 0.08, rng
        ),
        "skewed blob in 4-D": (rng.gamma(3, size=(200, 4)), np.zeros(200)),
        "3 blobs in 20-D": datasets.make_blobs(150, 20, cluster_std=5, random_state=6),
    }


def uneven(seed):
    """Thousands of rows, with clusters too small to show in a plain sample of a few hundred."""
    rng = np.random.default_rng(seed)
    moons, sides = datasets.make_moons(3000, noise=0.06, random_state=seed)
    speck = [2, 1.3] + 0.05 * rng.standard_normal((15, 2))
    ring = _polar(3, rng.uniform(0, 2 * np.pi, 3000))

    def blobs(sizes, centres):
        return datasets.make_blobs(sizes, centers=centres, random_state=seed)

    return {
        "3,000 and 20": blobs([3000, 20], [[0, 0], [9, 0]]),
        "3,000, 60 and 30, near": blobs([3000, 60, 30], [[0, 0], [6.5, 0], [0, 7]]),
        "2,000, 1,000 and 15 in 10-D": blobs([2000, 1000, 15], 8 * np.eye(3, 10)),
        "moons and 15": (np.r_[moons, speck], np.r_[sides, np.full(15, 2)]),
        "ring and 25": _join([ring, 0.2 * rng.standard_normal((25, 2))], 0.12, rng),
        "one heavy-tailed blob": (rng.standard_t(5, (3000, 2)), np.zeros(3000)),
    }


def many(seed):
    """Sets of over 400 rows, of which the race sees a sample."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, (3, 400))
    square = 4 * np.indices((2, 2)).reshape(2, 4).T
    return {
        "noisy moons": datasets.make_moons(1000, noise=0.1, random_state=seed),
        "clean moons": datasets.make_moons(3000, noise=0.05, random_state=seed),
        "rings": datasets.make_circles(1500, noise=0.07, factor=0.5, random_state=seed),
        "spirals": spirals(1500, 3, 0.7, 0.015, rng),
        "pinwheel": pinwheel(1500, 5, rng),
        "waves": _join([np.c_[u, np.sin(u) + 1.5 * k] for k, u in enumerate(x)], 0.1, rng),
        "arc": _join([_polar(1, rng.uniform(0, 5, 800))], 0.06, rng),
        "near blobs": datasets.make_blobs(1000, centers=square, random_state=seed),
        "6 blobs in 20-D": datasets.make_blobs(
            900, 20, centers=6, cluster_std=5, random_state=seed
        ),
        "digits": _digits(rng.permutation(10)[:5], 900),
    }


def other(seed):
    """More shapes of a few hundred rows."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 2 * np.pi, (2, 120))
    links = np.c_[_polar(1, t[0]), 0 * t[0]], np.c_[1 + np.cos(t[1]), 0 * t[1], np.sin(t[1])]
    x = rng.uniform(-3, 3, (3, 80))
    face = [_polar(1, rng.uniform(3.6, 5.8, 100))]
    face += [[side, 0.4] + 0.08 * rng.standard_normal((40, 2)) for side in (-0.5, 0.5)]
    moons, sides = datasets.make_moons(300, noise=0.05, random_state=seed)
    turned = moons @ np.linalg.qr(rng.standard_normal((10, 2)))[0].T
    centres = [[0, 0], [6, 0], [2, 6]]
    return {
        "linked rings": _join(links, 0.05, rng),
        "three waves": _join([np.c_[u, np.sin(u) + 1.5 * k] for k, u in enumerate(x)], 0.08, rng),
        "face": _join(face, 0.04, rng),
        "three spirals": spirals(300, 3, 0.7, 0.015, rng),
        "pinwheel of 6": pinwheel(300, 6, rng),
        "moons in 10-D": (turned + 0.03 * rng.standard_normal(turned.shape), sides),
        "ring and core": _join([_polar(3, t[0]), 0.5 * rng.standard_normal((80, 2))], 0.15, rng),
        "200, 40 and 15": datasets.make_blobs([200, 40, 15], centers=centres, random_state=seed),
        "uniform square": (rng.random((200, 2)), np.zeros(200)),
        "five digits": _digits(rng.permutation(10)[:5], 300),
        "arc": _join([_polar(1, rng.uniform(0, 4, 150))], 0.05, rng),
    }
