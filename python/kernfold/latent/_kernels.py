"""What a latent model needs to know about its covariance function."""

from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import (
    ConstantKernel,
    DotProduct,
    Kernel,
    Matern,
    Sum,
    WhiteKernel,
)

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import copy_kernel, count_theta, leaves
from kernfold.gp._linear import Linear

NOISE_FLOOR = 1e-5  # As a share of the data's variance.


def noise_term(level: float = 0.02) -> Kernel:
    return WhiteKernel(level, (NOISE_FLOOR, max(1.0, level)))


def default_kernel() -> Kernel:
    """For data of unit variance. A fixed length scale gives the latents a scale of their own.

    A Matern 3/2 function keeps neighbours together better than the smoother RBF, which must tear
    the layout to bend sharply.
    """
    return ConstantKernel(1.0, (1e-2, 10.0)) * Matern(1.0, "fixed", nu=1.5) + noise_term()


def check_kernel(kernel: Any, n_components: int, noise: Kernel | None = None) -> Kernel:
    """A copy of a user's kernel, with `noise` if it has no noise term, or the default for None."""
    if kernel is None:
        return default_kernel()
    if not isinstance(kernel, Kernel):
        raise ValueError(f"kernel must be a kernel object, such as 1.0 * RBF(); got {kernel!r}.")
    translate(kernel).check_dimensions(n_components)
    kernel = copy_kernel(kernel)
    noisy = any(type(leaf) is WhiteKernel for leaf in leaves(kernel))
    return kernel if noisy else kernel + (noise or noise_term())


def noise_variance(kernel: Kernel, n_components: int) -> float:
    """Given two arguments, a kernel leaves out its white noise."""
    origin = np.zeros((1, n_components))
    return float(kernel.diag(origin)[0] - kernel(origin, origin)[0, 0])


def is_linear(kernel: Kernel) -> bool:
    """Whether no part of the kernel can bend."""
    if type(kernel) is Sum:
        return is_linear(kernel.k1) and is_linear(kernel.k2)
    varying = [leaf for leaf in leaves(kernel) if type(leaf) not in (ConstantKernel, WhiteKernel)]
    return not hasattr(kernel, "exponent") and [type(leaf) for leaf in varying] in (
        [],
        [Linear],
        [DotProduct],
    )


def latent_prior(kernel: Kernel) -> Any:
    """The normal prior, unless the kernel could follow the latents as they shrink to nothing."""
    parts = [leaf for leaf in leaves(kernel) if type(leaf) not in (ConstantKernel, WhiteKernel)]
    rigid = all(count_theta(leaf) == 0 and type(leaf) not in (Linear, DotProduct) for leaf in parts)
    return core.NormalPrior() if rigid else core.UnitScalePrior()
