import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import load_digits

from kernfold import GPLVM
from kernfold._native import core
from reference.scores import curve, hide, neighbour_errors


@pytest.mark.parametrize("n, d, q", [(2, 1, 1), (7, 3, 2), (133, 21, 3)])
def test_the_tether_matches_the_plain_formula(n, d, q):
    rng = np.random.default_rng(0)
    rows, Y = np.split(rng.normal(size=(n + 37, d)), [n])
    latents, guesses = np.split(rng.normal(size=(n + 37, q)), [n])
    apart = cdist(Y, rows, "sqeuclidean") / rows.var(axis=0).sum()
    apart += 0.3 * cdist(guesses, latents, "sqeuclidean") / latents.var(axis=0).sum()
    centres = softmax(-16 * np.log(apart), axis=1) @ latents
    reach = np.median(np.sort(cdist(latents, latents, "sqeuclidean"))[:, min(2, n - 1)])
    stretch = np.square(guesses - centres).sum(axis=1, keepdims=True) / reach
    tether = core.Tether(rows, latents)
    held = tether.hold(Y, guesses)
    assert_allclose(held, centres + (guesses - centres) / (1 + stretch**2), atol=1e-9)
    assert_array_equal(tether.hold(Y[20:21], guesses[20:21]), held[20:21])
    assert_allclose(tether.hold(rows, latents), latents, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("constraint", ["kernel", "mlp"])
def test_back_constraints_embed_new_rows_with_and_without_gaps(oil_flow, constraint):
    (X, labels), (X_new, new_labels) = oil_flow("Trn"), oil_flow("Tst")
    X, labels = X[:400], labels[:400]
    model = GPLVM(back_constraint=constraint).fit(X)
    assert_allclose(model.transform(X), model.embedding_, atol=1e-5)  # The fit rounds to 1e-6.
    assert neighbour_errors(model.embedding_, labels, model.transform(X_new), new_labels) < 30
    Z = model.transform(hide(X_new, 0.1))
    assert neighbour_errors(model.embedding_, labels, Z, new_labels) < 50


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("constraint", ["kernel", "mlp"])
def test_new_digits_land_among_their_kind(constraint):
    X, labels = load_digits(return_X_y=True)
    old, new = np.split(np.random.default_rng(5).permutation(1400), [400])
    model = GPLVM(back_constraint=constraint).fit(X[old])
    Z = model.transform(X[new])
    assert neighbour_errors(model.embedding_, labels[old], Z, labels[new]) < 60
    assert np.isfinite(model.transform(1e90 * X[:3])).all()


@pytest.mark.parametrize("constraint", ["kernel", "mlp"])
def test_the_map_has_no_jumps(constraint):
    X = curve(60)[0]
    model = GPLVM(1, back_constraint=constraint).fit(X)
    coarse, fine = (
        np.abs(np.diff(model.transform(np.linspace(X[0], X[-1], n)), axis=0)).max()
        for n in (2000, 20_000)
    )
    assert fine < 0.15 * coarse
