import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernfold._native import core


def gaussian(covariance):
    precision = np.linalg.inv(covariance)
    return lambda x: (0.5 * x @ precision @ x, precision @ x)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_draws_have_the_target_covariance_whatever_its_units(unit):
    scales = np.array([1, 100])
    correlation = np.array([[1, 0.8], [0.8, 1]])
    energy = gaussian(correlation * np.outer(unit * scales, unit * scales))
    draws, _, acceptance = core.sample_hmc(energy, np.zeros(2), 1 / scales**2, 300, 3000, 0)
    assert_allclose(np.cov((draws / scales / unit).T), correlation, atol=0.12)
    assert 0.65 < acceptance < 0.92


def test_undefined_points_are_never_drawn():
    def half_normal(x):
        return (0.5 * x @ x if x[0] > 0 else None), x

    draws, _, _ = core.sample_hmc(half_normal, np.ones(1), np.ones(1), 200, 4000, 0)
    assert draws.min() > 0
    assert_allclose(draws.mean(), np.sqrt(2 / np.pi), atol=0.08)
    with pytest.raises(np.linalg.LinAlgError, match="density is zero"):
        core.sample_hmc(half_normal, -np.ones(1), np.ones(1), 1, 1, 0)


def test_infinite_mass_gives_the_conditional():
    energy = gaussian([[1, 0.8], [0.8, 1]])
    draws, _, _ = core.sample_hmc(energy, np.ones(2), np.array([1, np.inf]), 200, 2000, 0)
    assert (draws[:, 1] == 1).all()
    assert_allclose([draws[:, 0].mean(), draws[:, 0].std()], [0.8, 0.6], atol=0.06)
