import numpy as np
import pytest
from scipy.io import loadmat

OFFICE_FILES = {"C": "Caltech10", "A": "amazon", "W": "webcam", "D": "dslr"}


@pytest.fixture(scope="session")
def office(data_file):
    """Office-Caltech10's four domains, as (histograms that sum to one, labels)."""
    domains = {}
    for letter, name in OFFICE_FILES.items():
        contents = loadmat(data_file(f"office_caltech_surf/{name}_SURF_L10.mat"))
        counts = contents["fts"].astype(float)
        domains[letter] = counts / counts.sum(axis=1, keepdims=True), contents["labels"].ravel()
    return domains


@pytest.fixture
def shift():
    """Three classes in twelve dimensions, seen again through a distortion: Xs, ys, Xt, yt."""
    rng = np.random.default_rng(0)
    centres = 1.2 * rng.normal(size=(3, 12))
    ys, yt = rng.permutation(90) % 3, rng.permutation(75) % 3
    distortion = np.eye(12) + 0.12 * rng.normal(size=(12, 12))
    Xs, Xt = (centres[y] + rng.normal(size=(len(y), 12)) for y in (ys, yt))
    return Xs, ys, 2 * Xt @ distortion + 3, yt
