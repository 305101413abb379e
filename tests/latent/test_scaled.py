import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold.latent import ScaledGPLVM
from reference import dynamics
from reference.gp import central_difference


def curve(t):
    return np.stack([np.sin(t), np.cos(t), np.sin(2 * t), t / 2, np.cos(3 * t)], axis=-1)


@pytest.fixture(scope="module")
def X():
    return curve(np.linspace(0, 4, 80)) + np.random.default_rng(0).normal(0, 0.02, size=(80, 5))


@pytest.fixture(scope="module")
def model(X):
    return ScaledGPLVM(1).fit(X)


@parametrize_with_checks([ScaledGPLVM(1)])
def test_estimator_contract(estimator, check):
    check(estimator)


def test_weights_are_the_closed_form(X, model):
    weights = dynamics.column_weights(
        (X - X.mean(0)) / X.std(0), model.embedding_, model.kernel_, 1
    )
    assert_allclose(model.feature_scales_, weights / X.std(axis=0), rtol=1e-4)


@settings(max_examples=5)
@given(st.lists(st.integers(-9, 9), min_size=5, max_size=5))
def test_units_of_each_column_do_not_matter(X, model, powers):
    units = 10.0 ** np.array(powers)
    other = ScaledGPLVM(1).fit((X + 3) * units)
    assert_allclose(other.embedding_, model.embedding_, atol=1e-6)
    assert_allclose(other.feature_scales_ * units, model.feature_scales_, rtol=1e-6)
    pose = other.solve_pose(lambda row: row[3], 4 * units[3]).pose
    assert_allclose(pose / units - 3, model.solve_pose(lambda row: row[3], 1).pose, atol=1e-3)


def test_a_noisy_column_counts_less_and_a_constant_one_not_at_all(X):
    noise = np.random.default_rng(1).normal(size=len(X))
    model = ScaledGPLVM(1).fit(np.c_[X, noise, np.full(len(X), 7.0)])
    weights = model.feature_scales_[:6] * np.c_[X, noise].std(axis=0)
    assert weights[5] < 0.2 * weights[:5].min()
    assert model.feature_scales_[6] == 0
    assert model.solve_pose(lambda row: row[3], 1).pose[6] == 7


def test_training_rows_may_have_gaps(X):
    gapped = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    model = ScaledGPLVM(1).fit(gapped)
    errors = np.abs(model.inverse_transform(model.embedding_) - X)[np.isnan(gapped)]
    assert np.quantile(errors, 0.9) < 0.1
    assert_allclose(model.solve_pose(lambda row: row[3], 1).pose, curve(2.0), atol=0.1)


@pytest.mark.parametrize("share", [0, 0.3])
def test_gradient_of_the_pose_loss(X, model, share):
    other = ScaledGPLVM(2).fit(np.c_[2 * X[:, :4], np.ones(len(X))])
    loss = model._style.with_other(other._style, share).loss
    point, direction = np.random.default_rng(0).normal(size=(2, 8 if share else 6))
    slope = central_difference(lambda p: loss.evaluate(p)[0], point, direction)
    assert_allclose(loss.evaluate(point)[1] @ direction, slope, rtol=1e-5)


def test_pose_is_the_optimum_that_scipy_finds(model):
    def constraint(row):
        return np.array([row[0] ** 2 + row[2] ** 2, row[3]])

    result, loss = model.solve_pose(constraint, [1.8, 1.0]), model._style.alone.loss
    assert result.reached
    assert result.residual == pytest.approx(np.linalg.norm(constraint(result.pose) - [1.8, 1]))
    point = np.r_[(result.pose - model.mean_) * model.feature_scales_, result.latent]
    miss = lambda p: constraint(model.mean_ + p[:5] / model.feature_scales_) - [1.8, 1]  # noqa: E731
    best = minimize(loss.evaluate, point, jac=True, constraints={"type": "eq", "fun": miss})
    assert loss.evaluate(point)[0] == pytest.approx(best.fun, abs=0.05)


def test_key_poses_come_back_as_they_are():
    keys = np.random.default_rng(0).normal(size=(8, 30))
    model = ScaledGPLVM().fit(keys)
    for key in keys:
        assert_allclose(model.solve_pose(lambda row: row[:6], key[:6]).pose, key, atol=0.25)


def test_constraints_combine_whatever_their_units(model):
    constraints = [lambda row: row[:2], lambda row: 1e-4 * row[3]]
    jacobians = [lambda row: np.eye(5)[:2], None]
    result = model.solve_pose(constraints, [[1.0, np.nan], 1.1e-4], jacobian=jacobians)
    assert result.reached
    assert_allclose(result.pose[[0, 3]], [1, 1.1], atol=1e-5)


def test_the_start_chooses_between_two_answers(model):
    for t in (1.0, np.pi - 1):
        for start in (curve(t), model.transform([curve(t)])[0]):
            result = model.solve_pose(lambda row: row[0], np.sin(1), start)
            assert_allclose(result.pose, curve(t), atol=0.1)


@pytest.mark.parametrize(
    "constraint, target, residual",
    [
        (lambda row: row[0] ** 2, -1, 1),
        (lambda row: row[[0, 0]], [0, 1], np.sqrt(0.5)),
        (lambda row: np.sin(row[3]), 1e6, 1e6 - 1),
        (lambda row: 2.0, 5, 3),
    ],
)
def test_an_unreachable_target_gives_the_nearest_pose_and_says_so(
    model, constraint, target, residual
):
    with pytest.warns(UserWarning, match="out of reach"):
        result = model.solve_pose(constraint, target)
    assert not result.reached
    assert result.residual == pytest.approx(residual, abs=1e-3)


def test_the_search_steps_back_from_where_a_constraint_is_undefined(model):
    result = model.solve_pose(lambda row: np.log(row[3]) if row[3] > 0 else np.nan, -6, curve(1.0))
    assert result.pose[3] == pytest.approx(np.exp(-6), rel=1e-3)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"target": [1, 2, 3]}, "gives 2 values, but target has 3"),
        ({"target": [np.inf, 0]}, "none that is infinite"),
        ({"start": [1, 2]}, "a row of 5 features or 1 latent"),
        ({"jacobian": lambda row: np.eye(2)}, "must have 5 columns"),
        ({"jacobian": lambda row: np.eye(5)}, "has 5 rows"),
        ({"constraint": lambda row: np.nan * row[:2]}, "not finite"),
        ({"other": ScaledGPLVM(), "blend": 2}, "blend"),
        ({"other": ScaledGPLVM()}, "not fitted"),
    ],
)
def test_bad_requests_name_their_cause(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.solve_pose(**{"constraint": lambda row: row[:2], "target": [1, 0], **arguments})


def test_a_used_model_pickles_and_serves_threads(model):
    def solve(target):
        return model.solve_pose(lambda row: row[3], target).pose

    expected = [solve(target) for target in np.linspace(0, 2, 8)]
    model = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(solve, np.linspace(0, 2, 8))), expected)


@pytest.mark.parametrize("unit, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_a_curved_constraint_is_met_in_any_units(X, model, unit, offset):
    expected = model.solve_pose(lambda row: row[3] ** 2, 1.0)
    other = ScaledGPLVM(1).fit(unit * X + offset)
    result = other.solve_pose(lambda row: (row[3] - offset) ** 2, unit**2)
    assert result.reached
    assert_allclose((result.pose - offset) / unit, expected.pose, atol=0.02)


def test_a_labelled_start_is_read_by_its_labels(X):
    table = pd.DataFrame(X, columns=list("abcde"))
    model = ScaledGPLVM(1).fit(table)
    for start in (table.iloc[20, ::-1], table.iloc[[20], ::-1].astype("Float64")):
        pose = model.solve_pose(lambda row: row[0], 0.8, start).pose
        assert_array_equal(pose, model.solve_pose(lambda row: row[0], 0.8, X[20]).pose)


def test_a_constraint_too_large_for_memory_is_refused(model):
    with pytest.raises(MemoryError, match="fewer values"):
        model.solve_pose(lambda row: np.tile(row, 10**5), np.zeros(5 * 10**5))
