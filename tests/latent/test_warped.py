import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold.datasets import fetch_warped_mixture
from kernfold.latent._chance_gaps import chance_gaps
from kernfold.latent._groupings import Graph, _slowest_modes
from kernfold.latent._starts import squared_distances
from kernfold.latent._survey import islands, survey
from kernfold.latent._warped import WarpedMixture

SHORT = "ignore::sklearn.exceptions.ConvergenceWarning"
MOONS, SIDES = make_moons(120, noise=0.05, random_state=0)
NEW, NEW_SIDES = make_moons(300, noise=0.05, random_state=1)
BLOBS, CENTRES = make_blobs(45, 4, centers=3, random_state=1)


def quick(*args, **parameters):
    return WarpedMixture(*args, **{"max_iter": 40, "n_chains": 2, "random_state": 0} | parameters)


@pytest.fixture(scope="module")
def model():
    return WarpedMixture(random_state=0).fit(MOONS)


@pytest.mark.filterwarnings(SHORT)
@parametrize_with_checks([WarpedMixture(max_iter=4, n_chains=1)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name, least", [("two_curve", 0.9), ("two_circle", 0.9), ("pinwheel", 0.9), ("wine", 0.7)]
)
def test_defaults_find_the_papers_clusters(name, least, fetch):
    X, labels = fetch(fetch_warped_mixture, name, return_X_y=True)
    assert adjusted_rand_score(labels, WarpedMixture(random_state=0).fit_predict(X)) >= least


@pytest.mark.parametrize("name, least", [("iris", 0.81), ("vowel", 0.5)])
def test_overlapping_classes_reach_the_papers_rand_index(name, least, fetch):
    X, labels = fetch(fetch_warped_mixture, name, return_X_y=True)
    assert rand_score(labels, WarpedMixture(random_state=1).fit_predict(X)) >= least


def test_one_blob_is_one_cluster():
    X = np.random.default_rng(0).normal(size=(80, 2))
    assert WarpedMixture(random_state=0).fit(X).n_clusters_ == 1


def test_an_arc_is_not_cut_where_it_happens_to_be_sparse():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 4, 120)
    X = np.c_[np.cos(angles), np.sin(angles)] + 0.06 * rng.normal(size=(120, 2))
    assert np.bincount(WarpedMixture(random_state=0).fit_predict(X)).max() > 110


@pytest.mark.parametrize("gap, aside, bridged", [(6, 0, True), (25, 0, False), (-30, 8, False)])
def test_only_a_short_gap_along_a_curve_is_put_down_to_chance(gap, aside, bridged):
    X = np.c_[np.arange(100.0), 0.1 * np.random.default_rng(0).normal(size=100)]
    X[50:] += [gap, aside]
    gaps = chance_gaps(X, squared_distances(X))
    assert any((left[0] < 50) != (right[0] < 50) for left, right in gaps) == bridged


def test_a_valley_between_two_peaks_is_not_put_down_to_chance():
    peak = norm.ppf(np.linspace(0.005, 0.995, 100))
    X = np.r_[peak, peak + 5.6][:, np.newaxis]
    gaps = chance_gaps(X, squared_distances(X))
    assert all((left[0] < 100) == (right[0] < 100) for left, right in gaps)


def test_a_chance_neck_in_a_sample_is_filled_by_other_samples():
    X = np.random.default_rng(0).uniform(0, [10, 1], (4000, 2))
    sample, others = X[np.abs(X[:, 0] - 5) > 0.25][:400], np.split(X[400:], 9)
    halves, whole = (sample[:, 0] > 5).astype(int), np.zeros(400, int)
    alone, averaged = Graph(sample), Graph(sample, others)
    assert alone.separation(halves) > alone.separation(whole)
    assert averaged.separation(halves) < averaged.separation(whole) - 3


def test_labels_agree_with_the_coassignment_matrix(model):
    P, same = model.coassignment_, model.labels_[:, np.newaxis] == model.labels_
    assert adjusted_rand_score(SIDES, model.labels_) == 1
    assert_array_equal(P, P.T)
    assert_array_equal(P.diagonal(), 1)
    assert P[same].mean() > 0.8 and P[~same].mean() < 0.05


def test_burn_in_tunes_the_acceptance_and_the_chains_agree(model):
    assert model.acceptance_rate_.shape == (4,)
    assert_allclose(model.acceptance_rate_, 0.8, atol=0.18)
    assert model.chain_agreement_ > 0.7


def test_new_rows_are_assigned_placed_and_decoded(model):
    assert_array_equal(model.predict(MOONS), model.labels_)
    assert_array_equal(model.transform(MOONS), model.embedding_)
    assert adjusted_rand_score(NEW_SIDES, model.predict(NEW)) > 0.98
    assert_allclose(model.predict_proba(NEW).sum(axis=1), 1)
    assert np.abs(model.inverse_transform(model.transform(NEW)) - NEW).mean() < 0.05


def test_the_density_integrates_to_one_and_samples_follow_it(model):
    grid = np.mgrid[-4:5:0.04, -4:4:0.04].reshape(2, -1).T
    mass = np.exp(model.score_samples(grid)) * 0.04**2
    assert_allclose(mass.sum(), 1, atol=0.01)
    samples = model.sample(20_000)
    assert_allclose(samples.mean(axis=0), mass @ grid, atol=0.03)
    assert_allclose(model.score(samples), mass @ np.log(mass / 0.04**2), atol=0.05)
    line = np.c_[np.full(200, 0.5), np.arange(-4, 4, 0.04)]
    marginal = np.exp(model.score_samples([[0.5, np.nan]]))
    assert_allclose(marginal, np.exp(model.score_samples(line)).sum() * 0.04, rtol=0.01)


def test_held_out_density_beats_a_tuned_kernel_estimate(model):
    search = GridSearchCV(KernelDensity(), {"bandwidth": np.geomspace(0.03, 0.3, 12)}).fit(MOONS)
    assert model.score(NEW) > search.score(NEW) / len(NEW)


def test_a_pickled_model_serves_several_threads(model):
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(3) as pool:
        for scores in pool.map(copy.score_samples, [NEW] * 3):
            assert_array_equal(scores, model.score_samples(NEW))


@settings(max_examples=4)
@given(st.integers(-12, 12), st.floats(-100, 100))
def test_units_change_nothing(power, offset):
    factor = 10.0**power
    plain, scaled = quick().fit(BLOBS), quick().fit((BLOBS + offset) * factor)
    assert_array_equal(scaled.coassignment_, plain.coassignment_)
    expected = plain.score_samples(BLOBS + 0.1) - 4 * np.log(factor)
    assert_allclose(scaled.score_samples((BLOBS + 0.1 + offset) * factor), expected, atol=1e-6)


@pytest.mark.parametrize("k", [1, 2, 3, 7])
def test_the_finite_model_has_exactly_the_clusters_asked_for(k):
    labels = quick(k).fit_predict(BLOBS)
    assert_array_equal(np.unique(labels), np.arange(k))
    assert k != 3 or adjusted_rand_score(CENTRES, labels) == 1


@pytest.mark.parametrize(
    "parameters",
    [
        {"init": "pca"},
        {"init": BLOBS[:, :2]},
        {"n_components": 1},
        {"n_components": 5},
        {"n_inducing": 20},
        {"kernel": 1.0 * Matern([1.0, 1.0], nu=2.5)},
        {"kernel": RBF(1.5, "fixed") + WhiteKernel(0.03, "fixed")},
    ],
)
def test_other_settings_find_plain_clusters(parameters):
    assert adjusted_rand_score(CENTRES, quick(**parameters).fit_predict(BLOBS)) > 0.9


def test_inducing_points_take_over_for_many_rows():
    X, rings = make_circles(900, noise=0.04, factor=0.4, random_state=0)
    model = quick(max_iter=24).fit(X[:700])
    assert len(model._decoder.base.posterior.inputs) <= 200
    assert adjusted_rand_score(rings, model.predict(X)) > 0.95


def test_a_small_cluster_among_many_rows_is_found():
    X, sides = make_moons(2000, noise=0.06, random_state=0)
    X = np.r_[X, [2, 1.3] + 0.05 * np.random.default_rng(0).normal(size=(12, 2))]
    labels = quick().fit_predict(X)
    assert_array_equal(np.flatnonzero(labels == labels[-1]), np.arange(2000, 2012))
    assert adjusted_rand_score(sides, labels[:2000]) > 0.95


@pytest.mark.parametrize("d", [1, 2, 10, 100])
def test_a_survey_takes_in_islands_and_invents_none(d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3015, d))
    assert islands(X, 400) == []
    X[3000:, 0] += 14
    chosen = survey(X, 400, rng)[0]
    assert len(np.unique(chosen)) == 400 and np.sum(chosen >= 3000) >= 10


def test_outliers_that_nearly_touch_do_not_hide_small_clusters():
    X, y = make_blobs([3000, 60, 30], centers=[[0, 0], [6.5, 0], [0, 7]], random_state=1)
    assert {np.median(y[members]) for members in islands(X, 400)} == {1, 2}


def test_an_island_that_chance_has_broken_in_two_is_still_found():
    rng = np.random.default_rng(0)
    halves = np.repeat([[12, 0], [12.6, 0]], 12, axis=0) + 0.1 * rng.normal(size=(24, 2))
    found = islands(np.r_[rng.normal(size=(3000, 2)), halves], 400)
    assert sum(np.sum(members >= 3000) for members in found) >= 20


def test_frames_with_missing_values_and_a_far_offset():
    frame = pd.DataFrame(BLOBS + 1e9, columns=list("abcd")).astype("Float64")
    frame.iloc[3, 1] = pd.NA
    model = quick().fit(frame)
    assert adjusted_rand_score(CENTRES, model.labels_) == 1
    assert_array_equal(model.predict(frame + 0.01), model.labels_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("bacd")])


@pytest.mark.parametrize("n_inducing", [None, 20])
def test_gaps_repeats_and_constant_columns(n_inducing):
    X = np.c_[np.r_[BLOBS, BLOBS[20:25]], np.full(50, 7.0)]
    X[np.arange(12), np.arange(12) % 4] = np.nan
    model = quick(n_inducing=n_inducing).fit(X)
    assert adjusted_rand_score(CENTRES, model.labels_[:45]) > 0.9
    assert_array_equal(model.coassignment_[45:], model.coassignment_[20:25])
    assert np.abs(model.impute(X)[:45, :4] - BLOBS)[np.isnan(X[:45, :4])].mean() < 1.5
    assert_array_equal(model.sample(3)[:, 4], 7)


@pytest.mark.filterwarnings(SHORT)
@pytest.mark.parametrize(
    "X",
    [
        [[0.0], [1.0]],
        np.eye(3),
        np.outer(np.arange(30.0), [1, 2, 3]),
        np.indices((6, 6)).reshape(2, -1).T,
        np.random.default_rng(0).normal(size=(20, 300)),
        np.r_[BLOBS, [[1e9, 0, 0, 0]]],
    ],
)
def test_awkward_data_give_finite_results(X):
    model = quick(max_iter=12).fit(X)
    new = np.array(X) + 0.01
    for result in model.score_samples(new), model.transform(new), model.predict_proba(new):
        assert np.isfinite(result).all()


@pytest.mark.parametrize(
    "parameters, X, message",
    [
        ({"n_clusters": 3}, [[0, 0], [1, 1], [1, 1]], "2 distinct rows"),
        ({"n_clusters": 0}, BLOBS, "n_clusters"),
        ({"n_chains": 0}, BLOBS, "n_chains"),
        ({"max_iter": 0}, BLOBS, "max_iter"),
        ({"concentration": np.nan}, BLOBS, "concentration"),
        ({"n_components": 10**6}, BLOBS, "GB of memory.*n_components"),
        ({"n_chains": 10**10}, BLOBS, "GB of memory.*n_chains"),
        ({"n_inducing": "many"}, BLOBS, "n_inducing"),
        ({}, np.r_[BLOBS, np.full((1, 4), np.nan)], "Row 45"),
        ({"n_inducing": None}, np.arange(200_000.0)[:, np.newaxis], 'n_inducing="auto"'),
    ],
)
def test_a_refused_fit_names_the_cause_and_keeps_the_earlier_one(model, parameters, X, message):
    copy = pickle.loads(pickle.dumps(model)).set_params(**parameters)
    with pytest.raises(ValueError, match=message):
        copy.fit(X)
    assert_array_equal(copy.predict(NEW), model.predict(NEW))


def test_only_verbose_prints(capsys):
    silent = quick().fit(BLOBS)
    assert capsys.readouterr() == ("", "")
    loud = quick(verbose=True).fit(BLOBS)
    assert_array_equal(loud.embedding_, silent.embedding_)
    assert capsys.readouterr().err.count("\n") == 1
    for call in ("predict", "predict_proba"):
        assert_array_equal(getattr(loud, call)(BLOBS + 0.1), getattr(silent, call)(BLOBS + 0.1))
        assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("n", range(2, 30))
def test_modes_of_a_graph_whose_eigenvalues_are_equal(n):
    modes = _slowest_modes(np.ones((n, n)) - np.eye(n) + 1e-4, 2)
    assert_allclose([modes[:, 0].std(), modes[:, 1].mean()], 0, atol=1e-12)
