"""Kernels that have a hyperparameter for each latent dimension: rank, drop and restore those."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, Matern, WhiteKernel

from kernfold._validation import Array
from kernfold.gp._hyperparameters import copy_kernel, count_theta, leaves
from kernfold.gp._linear import Linear
from kernfold.gp._radial import Radial
from kernfold.latent._rows import Indices

# The hyperparameter, and the power of a dimension's unit in which it is measured.
_SCALES = {RBF: ("length_scale", 1), Matern: ("length_scale", 1), Linear: ("weights", -2)}
_THIN = 0.97  # A false alarm costs only a trial.
_OFF = 1e8  # A dimension stretched this much has no effect, to rounding.


def _scaled_leaves(kernel: Kernel, q: int) -> Iterator[tuple[Kernel, str, int]]:
    for leaf in leaves(kernel):
        name, power = _SCALES.get(RBF if isinstance(leaf, Radial) else type(leaf), ("", 0))
        if name and np.size(getattr(leaf, name)) == q:
            yield leaf, name, power


def selects_dimensions(kernel: Kernel, q: int) -> bool:
    """Whether every part of the kernel can learn to ignore each dimension."""
    varying = [leaf for leaf in leaves(kernel) if type(leaf) not in (ConstantKernel, WhiteKernel)]
    learned = [leaf for leaf, _, _ in _scaled_leaves(kernel, q) if count_theta(leaf) == q]
    return len(learned) == len(varying) > 0


def take(kernel: Kernel, q: int, dimensions: Indices) -> Kernel:
    """The kernel of q dimensions on these of them, in this order."""
    kernel = copy_kernel(kernel)
    for leaf, name, _ in _scaled_leaves(kernel, q):
        values = np.ravel(getattr(leaf, name)).astype(np.float64)[dimensions]
        setattr(leaf, name, values if len(values) > 1 else values[0])
        if np.shape(bounds := getattr(leaf, f"{name}_bounds")) == (q, 2):
            setattr(leaf, f"{name}_bounds", np.asarray(bounds)[dimensions])
    return kernel


def stretch(kernel: Kernel, factors: Array) -> Kernel:
    """The kernel that varies more slowly along each dimension by these factors."""
    kernel = copy_kernel(kernel)
    for leaf, name, power in _scaled_leaves(kernel, len(factors)):
        values = np.ravel(getattr(leaf, name)) * factors**power
        setattr(leaf, name, values if len(values) > 1 else values[0])
    return kernel


def restore(fitted: Kernel, template: Kernel, slots: Indices, scale: Array) -> Kernel:
    """`fitted`, with its dimensions at `slots` among those of `template` and the others off."""
    q, kernel = len(scale), copy_kernel(fitted)
    pairs = dict(zip(map(id, leaves(template)), leaves(kernel), strict=True))
    for original, name, power in _scaled_leaves(template, q):
        leaf, values = pairs[id(original)], (_OFF * scale) ** power
        values[slots] = getattr(leaf, name)
        setattr(leaf, name, values if q > 1 else values[0])
        setattr(leaf, f"{name}_bounds", getattr(original, f"{name}_bounds"))
    return kernel


def lie_on_a_sheet(latents: Array) -> bool:
    """Whether their neighbourhoods are thinner than those of as many draws from the prior."""
    n, q = latents.shape
    if q < 2 or n < 2 * (count := 3 * q + 4):
        return False

    def thickness(points: Array) -> float:
        near = points[KDTree(points).query(points[:: 1 + n // 400], count)[1]]
        spreads = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False)
        return float(np.median(spreads[:, -1] / (spreads[:, -2] + 1e-300)))

    return thickness(latents) < _THIN * thickness(np.random.default_rng(0).normal(size=(n, q)))


def squared_slopes(kernel: Kernel, centre: Array, scale: Array) -> Array:
    """The prior variance of a function's slope along each dimension, per `scale` of it.

    For an RBF that is its amplitude over its squared length scale.
    """
    step = 1e-2
    points = np.r_[[centre], centre + np.diag(step * scale)]
    K = kernel(points, points)
    return np.maximum(K.diagonal()[1:] + K[0, 0] - 2 * K[0, 1:], 0) / step**2
