"""Read and set a kernel's hyperparameters.

scikit-learn's own properties inspect signatures at every level of the tree. One `theta` or
`clone_with_theta` then takes as long as several steps of a small fit.
"""

from collections.abc import Hashable, Iterator
from copy import copy, deepcopy
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel

from kernfold._validation import Array

_OPERANDS = {
    kernels.Sum: ("k1", "k2"),
    kernels.Product: ("k1", "k2"),
    kernels.Exponentiation: ("kernel",),
}


def leaves(kernel: Kernel) -> Iterator[Kernel]:
    """The kernels that sums, products and powers combine, in the order of `theta`."""
    if type(kernel) not in _OPERANDS:
        yield kernel
    for name in _OPERANDS.get(type(kernel), ()):
        yield from leaves(getattr(kernel, name))


@cache
def _properties(kind: Hashable) -> list[str]:
    return [name for name in dir(kind) if name.startswith("hyperparameter_")]


def hyperparameters(kernel: Kernel) -> Iterator[tuple[Kernel, Hyperparameter]]:
    """Each hyperparameter, fixed ones too, with its leaf. For kernels that run in the core."""
    for leaf in leaves(kernel):
        for name in _properties(leaf.__class__):
            yield leaf, getattr(leaf, name)


def _is_plain(kernel: Kernel) -> bool:
    """Whether each leaf keeps scikit-learn's rule that a hyperparameter is an attribute."""
    return all(
        type(leaf).theta is Kernel.theta and type(leaf).hyperparameters is Kernel.hyperparameters
        for leaf in leaves(kernel)
    )


def _free(kernel: Kernel) -> list[tuple[Kernel, Hyperparameter]]:
    return [(leaf, about) for leaf, about in hyperparameters(kernel) if not about.fixed]


def theta_of(kernel: Kernel) -> Array:
    """`kernel.theta`."""
    if not _is_plain(kernel):
        return kernel.theta
    return np.log(np.hstack([[], *(getattr(leaf, about.name) for leaf, about in _free(kernel))]))


def bounds_of(kernel: Kernel) -> Array:
    """`kernel.bounds`, of shape (n, 2) even if n is 0."""
    if not _is_plain(kernel):
        return kernel.bounds.reshape(-1, 2)
    return np.log(np.concatenate([np.empty((0, 2)), *(about.bounds for _, about in _free(kernel))]))


def count_theta(kernel: Kernel) -> int:
    """`kernel.n_dims`."""
    if not _is_plain(kernel):
        return kernel.n_dims
    return sum(about.n_elements for _, about in _free(kernel))


def copy_kernel(kernel: Kernel) -> Kernel:
    """`clone(kernel)`: a leaf that stands twice in the tree becomes two."""
    if type(kernel) not in _OPERANDS:
        return deepcopy(kernel)
    twin = copy(kernel)
    for name in _OPERANDS[type(kernel)]:
        setattr(twin, name, copy_kernel(getattr(kernel, name)))
    return twin


def with_theta(kernel: Kernel, theta: ArrayLike) -> Kernel:
    """`kernel.clone_with_theta(theta)`."""
    if not _is_plain(kernel):
        return kernel.clone_with_theta(theta)
    kernel, values, used = copy_kernel(kernel), np.exp(theta), 0
    for leaf, about in _free(kernel):
        own = values[used : used + about.n_elements]
        setattr(leaf, about.name, own[0] if len(own) == 1 else own)
        used += about.n_elements
    if used != len(values):
        raise ValueError(f"theta must have {used} entries, as kernel.theta has; got {len(values)}.")
    return kernel
