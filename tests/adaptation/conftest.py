import numpy as np
import pytest
from sklearn.datasets import load_digits

from kernfold.datasets import fetch_office_caltech


@pytest.fixture(scope="session")
def office(fetch):
    """Office-Caltech10's four domains by initial, as (histograms that sum to one, labels)."""
    return {
        name[0].upper(): fetch(fetch_office_caltech, name, return_X_y=True)
        for name in ("caltech", "amazon", "webcam", "dslr")
    }


@pytest.fixture
def shift():
    """Three classes in twelve dimensions, seen again through a distortion: Xs, ys, Xt, yt."""
    rng = np.random.default_rng(0)
    centres = 1.2 * rng.normal(size=(3, 12))
    ys, yt = rng.permutation(90) % 3, rng.permutation(75) % 3
    distortion = np.eye(12) + 0.12 * rng.normal(size=(12, 12))
    Xs, Xt = (centres[y] + rng.normal(size=(len(y), 12)) for y in (ys, yt))
    return Xs, ys, 2 * Xt @ distortion + 3, yt


@pytest.fixture(scope="session")
def digits():
    """Half of scikit-learn's digits, and the rest slanted: Xs, ys, Xt, yt."""
    X, y = load_digits(return_X_y=True)
    slanted = X[1::2].reshape(-1, 8, 8).copy()
    slanted[:, :3] = np.roll(slanted[:, :3], 1, axis=2)
    slanted[:, 6:] = np.roll(slanted[:, 6:], -1, axis=2)
    return X[::2], y[::2], slanted.reshape(-1, 64), y[1::2]


@pytest.fixture(scope="session")
def office_accuracies(office):
    """Score a model on each pair, in percent. The landmark paper leaves out the last three."""

    def score(model, n_pairs=12):
        pairs = ["CA", "CW", "CD", "AC", "AW", "AD", "WC", "WA", "WD", "DC", "DA", "DW"][:n_pairs]
        fits = ((model.fit(*office[s], X_target=office[t][0]), office[t]) for s, t in pairs)
        return np.array([100 * fitted.score(*target) for fitted, target in fits])

    return score
