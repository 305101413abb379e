import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold.latent import phase_transition
from reference.gp import log_likelihood
from reference.scores import curve
from reference.supervised import noise_sweep

X = 10 * curve(40, noise=0.2)[0] + 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parameter", ["noise_variance", "signal_variance", "length_scale"])
def test_structure_appears_at_the_predicted_value(parameter):
    critical = phase_transition(X, parameter).critical_value
    sweep = phase_transition(X, parameter, critical * np.array([1.03, 0.97, 0.5, 2]))
    collapsed = (sweep.values > critical) != (parameter == "signal_variance")
    for spread in (sweep.rising, sweep.falling):
        assert spread[collapsed].max() < 0.03 * spread[~collapsed].min()


@pytest.mark.parametrize("factor, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_units_change_only_the_values(factor, offset):
    plain, moved = phase_transition(X), phase_transition(factor * X + offset)
    assert_allclose(moved.values, factor**2 * plain.values, rtol=1e-6)
    assert_allclose([moved.rising, moved.falling], [plain.rising, plain.falling], atol=0.01)


def test_the_spreads_are_those_of_the_reference_and_the_bar_changes_nothing(capsys):
    values = phase_transition(X).critical_value * np.array([0.5, 0.8, 2])
    sweep = phase_transition(X, values=values)
    assert_allclose([sweep.rising, sweep.falling[::-1]], noise_sweep(X, values), atol=0.01)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(phase_transition(X, values=values, verbose=True).rising, sweep.rising)
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("rows", [X[:2], X[:, :1], np.c_[X, np.ones(40)], np.tile(X[:4], (5, 1))])
def test_awkward_rows_collapse_too(rows):
    sweep = phase_transition(rows)
    assert sweep.rising[-1] < 0.01 < sweep.rising[0] < np.inf


def test_the_dense_objective_is_flat_at_the_critical_value():
    Y = X - X.mean(axis=0)
    critical = phase_transition(
        X, values=[1.0], signal_variance=7.0, length_scale=2.0
    ).critical_value
    kernel, step = 7.0 * RBF(2.0) + WhiteKernel(critical), 1e-3 * np.linalg.svd(Y)[0][:, :1]
    gain = log_likelihood(Y, step, kernel) - log_likelihood(Y, 0 * step, kernel)
    assert_allclose(gain, np.sum(step**2) / 2, rtol=1e-4)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"parameter": "bias"}, "parameter must be"),
        ({"values": [1, -1]}, "positive"),
        ({"noise_variance": np.nan, "parameter": "length_scale"}, "noise_variance must"),
        ({"n_components": 10**12}, "Lower n_components"),
        ({"length_scale": 0}, "length_scale"),
        ({"parameter": "length_scale", "noise_variance": 1e4, "signal_variance": 1e4}, "stable"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        phase_transition(X, **options)
