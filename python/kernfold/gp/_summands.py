"""Multiply a kernel out into a sum, to find its noise and the parts with moments in closed form."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Kernel

from kernfold.gp._hyperparameters import hyperparameters
from kernfold.gp._linear import Linear


class Kind(IntEnum):
    """As `Summand::Kind` in the core."""

    NOISE = 0
    CONSTANT = 1
    LINEAR = 2
    RBF = 3
    OTHER = 4


class Summand(NamedTuple):
    """Indices count all the kernel's hyperparameters, fixed ones included."""

    kind: Kind
    factors: tuple[int, ...] = ()  # Their product is the amplitude.
    begin: int = 0  # The length scales or weights.
    end: int = 0


def _count(kernel: Kernel) -> int:
    return sum(about.n_elements for _, about in hyperparameters(kernel))


def _times(left: Summand, right: Summand) -> Summand:
    if Kind.CONSTANT not in (left.kind, right.kind):
        return Summand(Kind.OTHER)
    scaled = right if left.kind is Kind.CONSTANT else left
    return scaled._replace(factors=left.factors + right.factors)


def summands(kernel: Kernel, first: int = 0) -> list[Summand]:
    """The parts of a kernel whose hyperparameters are numbered from `first`."""
    kind = type(kernel)
    if kind in (kernels.Sum, kernels.Product):
        left, right = summands(kernel.k1, first), summands(kernel.k2, first + _count(kernel.k1))
        return left + right if kind is kernels.Sum else [_times(*p) for p in product(left, right)]
    if kind is kernels.ConstantKernel:
        return [Summand(Kind.CONSTANT, (first,))]
    if kind is kernels.WhiteKernel:
        return [Summand(Kind.NOISE, (first,))]
    if kind is kernels.DotProduct:
        return [Summand(Kind.CONSTANT, (first, first)), Summand(Kind.LINEAR)]
    if kind is Linear:
        return [Summand(Kind.LINEAR, (), first, first + _count(kernel))]
    if kind is kernels.RBF or (kind is kernels.Matern and np.isinf(kernel.nu)):
        return [Summand(Kind.RBF, (), first, first + _count(kernel))]
    return [Summand(Kind.OTHER)]


def has_noise(kernel: Kernel) -> bool:
    return any(part.kind is Kind.NOISE for part in summands(kernel))
