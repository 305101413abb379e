"""Translate scikit-learn's kernel objects into the core's covariance functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold.gp._hyperparameters import hyperparameters, leaves
from kernfold.gp._linear import Linear
from kernfold.gp._radial import Radial

# Looked up by exact type, because a subclass may compute anything.
_TERMS: dict[type, Callable[[Any], Any]] = {
    kernels.Sum: lambda k: core.sum_term(_term(k.k1), _term(k.k2)),
    kernels.Product: lambda k: core.product_term(_term(k.k1), _term(k.k2)),
    kernels.Exponentiation: lambda k: core.power_term(_term(k.kernel), k.exponent),
    kernels.ConstantKernel: lambda k: core.constant_term(),
    kernels.WhiteKernel: lambda k: core.white_term(),
    kernels.DotProduct: lambda k: core.dot_product_term(),
    kernels.RBF: lambda k: core.rbf_term(np.size(k.length_scale)),
    kernels.Matern: lambda k: core.matern_term(np.size(k.length_scale), k.nu),
    kernels.RationalQuadratic: lambda k: core.rational_quadratic_term(),
    kernels.ExpSineSquared: lambda k: core.periodic_term(),
    Linear: lambda k: core.linear_term(np.size(k.weights)),
}


def _term(kernel: Kernel) -> Any:
    return kernel.term() if isinstance(kernel, Radial) else _TERMS[type(kernel)](kernel)


def _is_known(leaf: Kernel) -> bool:
    return type(leaf) in _TERMS or isinstance(leaf, Radial)


def runs_in_core(kernel: Kernel) -> bool:
    """Whether `translate` knows every part of the kernel."""
    return all(map(_is_known, leaves(kernel)))


def translate(kernel: Kernel) -> Any:
    """The core's covariance function, with the kernel's present hyperparameters."""
    values: list[float] = []
    free: list[int] = []
    for leaf in leaves(kernel):
        if not _is_known(leaf):
            known = ", ".join(kind.__name__ for kind in _TERMS)
            raise TypeError(f"The kernel must be built from {known}; got {type(leaf).__name__}.")
    for leaf, about in hyperparameters(kernel):
        own = np.ravel(getattr(leaf, about.name)).astype(np.float64).tolist()
        if not all(0 <= value < np.inf for value in own):
            raise ValueError(
                f"The {about.name} of {type(leaf).__name__} must be finite and not negative; "
                f"got {own}."
            )
        if not about.fixed:
            free.extend(range(len(values), len(values) + len(own)))
        values.extend(own)
    return core.Covariance(_term(kernel), np.array(values), free)
