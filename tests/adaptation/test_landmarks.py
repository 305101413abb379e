import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.integrate import trapezoid
from threadpoolctl import threadpool_limits

from kernfold import GeodesicFlowKernel, LandmarkClassifier
from kernfold._native import core
from kernfold._subspace import as_rows
from kernfold.adaptation import _landmarks, select_landmarks
from reference import adaptation as reference
from reference.adaptive_classifiers import multiple_kernels

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def features(Xs, Xt, d):
    flow = GeodesicFlowKernel(d).fit(Xs, X_target=Xt)
    return flow.transform(Xs), flow.transform(Xt)


def assert_optimal(Xs, ys, Xt, d, **options):
    """The programme is convex, so a feasible point with no slope downhill is its minimum."""
    result = select_landmarks(Xs, ys, Xt, d, **options)
    Zs, Zt = features(Xs, Xt, d)
    assert_allclose(result.bandwidths, 2**result.scales * reference.median_bandwidth(Zs, Zt))
    for weights, bandwidth in zip(result.weights, result.bandwidths, strict=True):
        A, g, E, masses = reference.landmark_programme(Zs, ys, Zt, bandwidth)
        assert weights.min() >= 0
        assert_allclose(E @ weights, masses, rtol=1e-12)
        slopes = 2 * (A @ weights - g)
        assert slopes @ weights - masses @ [slopes[row > 0].min() for row in E] < 1e-11
    assert result.gaps.max() < 1e-11
    return result


def test_caltech_to_amazon_is_optimal_with_exact_zeros(office):
    (Xs, ys), (Xt, _) = office["C"], office["A"]
    result = assert_optimal(reference.standardize(Xs), ys, reference.standardize(Xt), 20)
    assert result.weights.shape == (13, 1123)
    assert result.selected[0].all()
    assert np.mean(result.weights[-1] == 0) > 2 / 3


@given(st.integers(0, 999), st.integers(3, 150), st.integers(1, 6), st.integers(1, 5))
def test_small_programmes_are_solved_even_if_their_kernels_are_singular(seed, n, width, classes):
    rng = np.random.default_rng(seed)
    Xs, Xt = rng.normal(size=(n, width)), rng.normal(rng.random(), 0.7, size=(40, width))
    assert_optimal(Xs, rng.integers(classes, size=n), Xt, min(width, 2))


def test_repeated_rows_share_their_weight_and_a_lone_class_keeps_its_own(shift):
    Xs, ys, Xt, _ = shift
    Xs, ys = np.vstack([Xs, Xs[:40], Xs[:11]]), np.r_[ys, ys[:40], (ys[:10] + 1) % 3, 7]
    weights = assert_optimal(Xs, ys, Xt, 4).weights
    assert_array_equal(weights[:, :40], weights[:, 90:130])
    assert_allclose(weights[:, -1], 1 / len(ys))


def test_equal_domains_get_equal_weights(shift):
    Xs, ys, _, _ = shift
    result = assert_optimal(Xs, ys, Xs, 4)
    assert_allclose(result.weights[:8], 1 / len(ys), rtol=1e-5)


def test_very_wide_kernels_match_the_means(shift):
    Xs, ys, _, _ = shift
    Xt = 0.5 * Xs[:60] + 0.1
    Zs, Zt = features(Xs, Xt, 2)
    result = assert_optimal(Xs, ys, Xt, 2, scales=[-100, 10, 20, 40, 100])
    assert_allclose(result.weights[1:] @ Zs, [Zt.mean(axis=0)] * 4, atol=1e-5)


def test_discrepancies_match_the_dense_formula(shift):
    Xs, ys, Xt, _ = shift
    result, (Zs, Zt) = select_landmarks(Xs, ys, Xt, 4, [-0.5, 0, 2]), features(Xs, Xt, 4)
    for q, (moved, width) in enumerate(zip(result.selected, result.bandwidths, strict=True)):
        assert result.mmd_before[q] == pytest.approx(reference.mmd(Zs, Zt, width))
        after = reference.mmd(Zs[~moved], np.vstack([Zt, Zs[moved]]), width)
        assert result.mmd_after[q] == pytest.approx(after)
        A, g, _, _ = reference.landmark_programme(Zs, ys, Zt, width)
        b, within = result.weights[q], reference.gaussian(Zt, Zt, width).mean()
        assert result.mmd_weighted[q] ** 2 == pytest.approx(b @ A @ b - 2 * g @ b + within)


def test_adding_landmarks_brings_the_target_no_further_from_the_source():
    """Theorem 1 of Gong et al. (2013), on a source that mixes two known Gaussians.

    The target is a shifted copy of one. Landmarks drawn from either have a known mixed density.
    """
    rng, grid = np.random.default_rng(0), np.linspace(-12, 12, 4001)
    is_far = rng.random(600) < 0.5
    Xs, Xt = rng.normal(np.where(is_far, -3, 2))[:, None], rng.normal(2.3, size=(300, 1))
    near, far, target = (stats.norm.pdf(grid, mean) for mean in (2, -3, 2.3))
    source = (near + far) / 2

    def divergence(p, q):
        return trapezoid(p * np.log(p / q), grid)

    assert divergence(near, target) == pytest.approx(0.3**2 / 2)
    result = select_landmarks(Xs, rng.integers(2, size=600), Xt, scales=[-4, -3, -2, -1])
    for moved, weights in zip(result.selected, result.weights, strict=True):
        assert weights[is_far].sum() < 0.02
        landmarks = np.mean(is_far[moved]) * far + np.mean(~is_far[moved]) * near
        share = moved.sum() / (moved.sum() + len(Xt))
        joined = share * landmarks + (1 - share) * target
        assert divergence(source, landmarks) < divergence(source, target)  # The premise.
        assert divergence(source, joined) < divergence(source, target)


def test_blocks_are_feasible_and_nearly_as_close_to_the_target():
    rng = np.random.default_rng(0)
    Xs, Xt = rng.normal(size=(901, 3)), rng.normal(0.5, 0.7, size=(500, 3))
    ys = np.r_[rng.integers(2, size=900), 2]
    exact, blocks = (select_landmarks(Xs, ys, Xt, 3, [0], block_size=size) for size in (901, 301))
    assert (exact.n_blocks, blocks.n_blocks) == (1, 3)
    A, g, E, masses = reference.landmark_programme(Xs, ys, Xt, exact.bandwidths[0])
    assert_allclose(E @ blocks.weights[0], masses)
    candidates = exact.weights[0], blocks.weights[0], np.full(901, 1 / 901)
    best, found, uniform = (b @ A @ b - 2 * g @ b for b in candidates)
    assert best <= found < best + 0.01 * (uniform - best)


def test_storage_units_and_threads_change_nothing(digits):
    Xs, ys, Xt, _ = digits
    expected = select_landmarks(Xs, ys, Xt, 10, [-2, 1])
    with threadpool_limits(2):
        moved = select_landmarks(1e9 * (Xs + 3), ys.astype(str), 1e9 * (Xt + 3), 10, [-2, 1])
    stored = select_landmarks(sparse.csr_array(Xs), ys, sparse.csc_matrix(Xt), 10, [-2, 1])
    assert_allclose([moved.weights, stored.weights], [expected.weights] * 2, atol=1e-8)
    assert_allclose(moved.bandwidths, 1e9 * expected.bandwidths)


def test_a_gap_above_the_tolerance_is_reported(shift, monkeypatch):
    monkeypatch.setattr(_landmarks, "_GAP_TOLERANCE", -1)
    with pytest.warns(UserWarning, match=r"stopped short at scales \[0.0\]"):
        select_landmarks(*shift[:3], scales=[0])


@pytest.mark.parametrize(
    "options", [{"scales": []}, {"scales": [np.nan]}, {"scales": "wide"}, {"block_size": 0}]
)
def test_bad_options_are_refused_by_name(shift, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        select_landmarks(*shift[:3], **options)


def test_an_exact_programme_too_large_for_memory_is_refused():
    X = np.arange(10.0**6)[:, None]
    with pytest.raises(MemoryError, match="Lower block_size"):
        select_landmarks(X, np.zeros(len(X)), X, block_size=len(X))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("cost", [16.0, 4096.0])
def test_kernel_weights_and_machines_match_libsvm(n_classes, cost):
    rng = np.random.default_rng(0)
    y = np.arange(131) % n_classes
    parts = [signal * np.eye(3)[y] + rng.normal(size=(131, 3)) for signal in (2, 1.5, 0)]
    kernels = [reference.gaussian(part, part, 3) for part in parts]
    ((weights, factors, V, biases, converged),) = core.fit_multiple_kernels(
        [as_rows(K) for K in kernels], y, n_classes, np.ones(131), [cost], 1e-4, None
    )
    assert converged
    assert weights.sum() == pytest.approx(1)
    assert weights.argmax() == 0 or cost > 1000  # A hard margin has a use for noise.
    K = np.tensordot(factors, kernels, 1)
    (factor,), expected, expected_biases = multiple_kernels(K[None], y, cost)
    assert_allclose(K @ V + biases, factor * K @ expected + expected_biases, atol=0.01)
    H = np.array([np.vdot(V, each @ V) for each in kernels]) * factors / weights
    assert H.max() - weights @ H < 2.01e-4 * (np.abs(V).sum() - weights @ H / 2)


def test_classifier_exposes_its_landmarks_weights_and_discrepancies(digits):
    Xs, ys, Xt, _ = digits
    domain = np.random.default_rng(0).permutation(np.repeat([1, -1], [len(Xs), len(Xt)]))
    X, y = np.empty((len(domain), 64)), np.full(len(domain), -1)
    X[domain > 0], X[domain < 0], y[domain > 0] = Xs, Xt, ys
    model = LandmarkClassifier().fit(X, y, sample_domain=domain)
    selected = model.selection_.selected
    assert_array_equal(model.usable_, selected.mean(axis=1) <= 2 / 3)
    assert_array_equal(X[model.landmarks_], Xs[selected[model.usable_].any(axis=0)])
    assert_array_equal(model.kernel_weights_ > 0, model.usable_)
    assert model.kernel_weights_.sum() == pytest.approx(1)
    assert np.isfinite([model.mmd_before_[model.usable_], model.mmd_after_[model.usable_]]).all()


def test_no_usable_scale_falls_back_on_the_whole_source(shift):
    Xs, ys, Xt, yt = shift
    model = LandmarkClassifier(scales=[-6]).fit(Xs, ys, X_target=Xt)
    assert (model.usable_.tolist(), len(model.landmarks_), model.C_) == ([False], 0, 2**10)
    assert model.score(Xt, yt) > 0.9


def test_working_sets_lose_little(digits):
    Xs, ys, Xt, yt = digits
    exact, limited = (
        LandmarkClassifier(**options).fit(Xs, ys, X_target=Xt).score(Xt, yt)
        for options in ({}, {"block_size": 300, "max_landmarks": 400})
    )
    assert limited > exact - 0.04


def test_office_caltech_accuracy_reaches_the_published_mean(office_accuracies):
    assert office_accuracies(LandmarkClassifier(), 9).mean() >= 50.3
