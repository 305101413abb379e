"""The quick ways to a kernel's hyperparameters agree with scikit-learn's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, PairwiseKernel, Sum, WhiteKernel

from kernfold.gp import ExactLikelihood
from kernfold.gp._hyperparameters import bounds_of, count_theta, theta_of, with_theta
from kernfold.gp._radial import Radial
from reference.kernels import KERNELS


class ForeignSum(Sum):
    pass


TWICE = RBF([1.0, 2.0])
CASES = KERNELS | {
    "nothing free": RBF(1.0, "fixed"),
    "one leaf twice": TWICE + TWICE,
    "foreign leaf": 2.0 * PairwiseKernel(0.3),
    "foreign operator": 2.0 * ForeignSum(RBF(), WhiteKernel(0.2)),
}


@pytest.mark.parametrize("name", CASES)
def test_reading_and_setting_agree_with_scikit_learn(name):
    kernel = CASES[name]
    before, theta = clone(kernel), np.linspace(-1, 1, kernel.n_dims)
    assert count_theta(kernel) == kernel.n_dims
    assert_array_equal(theta_of(kernel), kernel.theta)
    assert_array_equal(bounds_of(kernel), kernel.bounds.reshape(-1, 2))
    assert with_theta(kernel, theta) == kernel.clone_with_theta(theta)
    assert kernel == before


@pytest.mark.parametrize("length", [1, 3])
def test_a_theta_of_another_length_is_refused(length):
    with pytest.raises(ValueError, match="must have 2 entries"):
        with_theta(TWICE, np.zeros(length))


class Rbf(Radial):
    pass


@pytest.mark.parametrize("scale", [(0.7,), ([0.5, 2.0],), (0.7, "fixed")])
def test_a_class_with_no_body_is_the_cores_function_of_its_name(scale):
    X, Y = np.random.default_rng(0).normal(size=(2, 45, 2))
    ours, theirs = Rbf(*scale), RBF(*scale)
    assert_allclose(ours(X, Y[:7]), theirs(X, Y[:7]), rtol=1e-12)
    assert_allclose(ours(X, eval_gradient=True)[1], theirs(X, eval_gradient=True)[1], rtol=1e-12)
    noisy = [kernel + WhiteKernel() for kernel in (ours, theirs)]
    assert len({ExactLikelihood(Y, kernel)(X, kernel.theta)[0] for kernel in noisy}) == 1
