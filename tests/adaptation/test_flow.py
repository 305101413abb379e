import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from kernfold import GeodesicFlowKernel, GFKClassifier, SampledGeodesicFlow
from kernfold.adaptation import NoTargetWarning
from reference import adaptation as reference


def kernel_of(flow):
    return flow.components_.T @ flow.components_


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("d", [1, 4, 9, 12])
def test_features_reproduce_the_kernel(shift, d, form):
    Xs, _, Xt, _ = shift
    flow = GeodesicFlowKernel(d).fit(form(Xs), X_target=form(Xt))
    G = reference.flow_kernel(reference.principal_axes(Xs, d), reference.principal_axes(Xt, d))
    Z = flow.transform(form(Xt))
    assert Z.shape == (len(Xt), 2 * d) == (len(Xt), len(flow.get_feature_names_out()))
    assert_allclose(Z @ Z.T, Xt @ G @ Xt.T, atol=1e-9)


def test_equal_domains_and_no_target_give_the_principal_projection(shift):
    Xs = shift[0]
    P = reference.principal_axes(Xs, 3)
    equal = GeodesicFlowKernel(3).fit(Xs, X_target=Xs)
    with pytest.warns(NoTargetWarning):
        alone = GeodesicFlowKernel(3).fit(Xs)
    for flow in (equal, alone):
        assert flow.angles_.max() < 1e-14
        assert_allclose(kernel_of(flow), P @ P.T, atol=1e-13)
    assert GeodesicFlowKernel().fit(Xs, X_target=Xs).n_components_ == 12


def test_wide_data_need_no_square_of_the_features():
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 8, 100_000))  # The square would be 80 GB.
    assert GeodesicFlowKernel(3).fit(Xs, X_target=Xt).transform(Xt).shape == (8, 6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pls_source_matches_explicit_deflation(shift, form):
    Xs, ys, Xt, _ = shift
    flow = GeodesicFlowKernel(5, "pls").fit(form(Xs), ys, X_target=Xt)
    G = reference.flow_kernel(reference.pls_weights(Xs, ys, 5), reference.principal_axes(Xt, 5))
    assert_allclose(kernel_of(flow), G, atol=1e-10)


def test_pls_stops_when_the_labels_are_explained():
    X = np.array([[a, b, c] for a in (-1.0, 1) for b in (-2, 2) for c in (-3, 3)])
    y = X[:, 0] > 0
    assert GeodesicFlowKernel(source_subspace="pls").fit(X, y, X_target=X).n_components_ == 1
    with pytest.raises(ValueError, match="only 1 directions"):
        GeodesicFlowKernel(2, "pls").fit(X, y, X_target=X)


def test_sampled_flow_approaches_the_kernel_at_second_order(shift):
    Xs, _, Xt, _ = shift
    G = kernel_of(GeodesicFlowKernel(4).fit(Xs, X_target=Xt))
    coarse, fine = (
        np.abs(kernel_of(SampledGeodesicFlow(4, steps).fit(Xs, X_target=Xt)) - G).max()
        for steps in (10, 20)
    )
    assert coarse < 1e-3
    assert coarse / fine == pytest.approx(4, rel=0.01)


def test_a_single_step_is_the_midpoint(shift):
    Xs, _, Xt, _ = shift
    middle = reference.flow(reference.principal_axes(Xs, 3), reference.principal_axes(Xt, 3), 0.5)
    flow = SampledGeodesicFlow(3, n_steps=1).fit(Xs, X_target=Xt)
    assert_allclose(kernel_of(flow), middle @ middle.T, atol=1e-12)


@pytest.mark.parametrize(
    "parameters, cause",
    [
        ({"n_components": 13}, "too many.*12 feature"),
        ({"n_components": 10**30}, "too many"),
        ({"n_components": 0}, "positive integer"),
        ({"n_components": 2.5}, "positive integer"),
        ({"n_components": "mle"}, "positive integer"),
        ({"source_subspace": "lda"}, "source_subspace"),
        ({"source_subspace": "pls"}, "requires y"),
        ({"n_steps": 0}, "n_steps"),
        ({"n_steps": 10**13}, "GB of memory"),
    ],
)
def test_bad_parameters_are_refused_by_cause(shift, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        SampledGeodesicFlow(**parameters).fit(shift[0], X_target=shift[2])


def test_more_components_than_the_rank_are_refused(shift):
    Xs, _, Xt, _ = shift
    with pytest.raises(ValueError, match=r"target's centred rows have rank 2"):
        GeodesicFlowKernel(3).fit(Xs, X_target=np.tile(Xt[:3], (5, 1)))


PAIRS = ["CA", "CW", "CD", "AC", "AW", "AD", "WC", "WA", "WD", "DC", "DA", "DW"]
AUTHORS_DIMENSIONS = {"AC": 20, "CD": 10, "CW": 20, "AD": 20, "AW": 10, "DW": 10}
# Long et al., "Transfer feature learning with joint distribution adaptation", ICCV 2013.
PUBLISHED = [41.02, 40.68, 38.85, 40.25, 38.98, 36.31, 30.72, 29.75, 80.89, 30.28, 32.05, 75.59]
EXPECTED_PLS = [44.5, 44.7, 43.3, 42.2, 40.7, 42.7, 30.8, 31.8, 87.9, 32.2, 36.1, 85.4]


@pytest.mark.parametrize(
    "subspace, expected, digits", [("pca", PUBLISHED, 2), ("pls", EXPECTED_PLS, 1)]
)
def test_office_caltech_accuracies_equal_the_published_ones(office, subspace, expected, digits):
    accuracies = []
    for pair in PAIRS:
        (Xs, ys), (Xt, yt) = office[pair[0]], office[pair[1]]
        d = AUTHORS_DIMENSIONS["".join(sorted(pair))]
        model = GFKClassifier(KNeighborsClassifier(1), d, subspace).fit(Xs, ys, X_target=Xt)
        accuracies.append(round(100 * model.score(Xt, yt), digits))
    assert accuracies == expected


def test_office_caltech_automatic_dimensions(office):
    expected = {"CA": 17, "CD": 43, "CW": 16, "AD": 18, "AW": 10, "DW": 14}
    X = {letter: reference.standardize(rows) for letter, (rows, _) in office.items()}
    found = {p: GeodesicFlowKernel().fit(X[p[0]], X_target=X[p[1]]).n_components_ for p in expected}
    assert found == expected
