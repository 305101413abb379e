"""Translate scikit-learn's kernel objects into the core's covariance functions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold.gp._linear import Linear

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
    return _TERMS[type(kernel)](kernel)


def leaves(kernel: Kernel) -> Iterator[Kernel]:
    """The kernels that sums, products and powers combine, in the order of `theta`."""
    if type(kernel) in (kernels.Sum, kernels.Product):
        yield from leaves(kernel.k1)
        yield from leaves(kernel.k2)
    elif type(kernel) is kernels.Exponentiation:
        yield from leaves(kernel.kernel)
    else:
        yield kernel


def runs_in_core(kernel: Kernel) -> bool:
    """Whether `translate` knows every part of the kernel."""
    return all(type(leaf) in _TERMS for leaf in leaves(kernel))


def translate(kernel: Kernel) -> Any:
    """The core's covariance function, with the kernel's present hyperparameters."""
    values: list[float] = []
    free: list[int] = []
    for leaf in leaves(kernel):
        if type(leaf) not in _TERMS:
            known = ", ".join(kind.__name__ for kind in _TERMS)
            raise TypeError(f"The kernel must be built from {known}; got {type(leaf).__name__}.")
        for hyperparameter in leaf.hyperparameters:
            value = np.ravel(getattr(leaf, hyperparameter.name)).astype(np.float64)
            if not (np.isfinite(value) & (value >= 0)).all():
                raise ValueError(
                    f"The {hyperparameter.name} of {type(leaf).__name__} must be finite and not "
                    f"negative; got {value}."
                )
            if not hyperparameter.fixed:
                free.extend(range(len(values), len(values) + value.size))
            values.extend(value)
    return core.Covariance(_term(kernel), np.array(values), free)
