"""Every covariance function and way of combining them, for inputs of three dimensions."""

import numpy as np
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    RationalQuadratic,
    WhiteKernel,
)

from kernfold.gp import Linear

SCALES = [0.7, 1.3, 2.0]
SIGNALS = {
    "rbf": RBF(0.8),
    "ard": 1.7 * RBF(SCALES) + 0.3,
    "constant last": RBF(SCALES) * ConstantKernel(2.0),
    "fixed": ConstantKernel(2.0, "fixed") * RBF(SCALES, "fixed") + Linear(0.2),
    "linear": Linear(SCALES),
    "dot": DotProduct(0.6),
    **{f"matern {nu}": Matern(SCALES, nu=nu) for nu in (0.3, 0.5, 1.5, 2.5, 3.7, 12, np.inf)},
    "rational": RationalQuadratic(1.2, 0.7),
    "periodic": ExpSineSquared(1.4, 25.0) * RBF(2.0),
    "polynomial": (0.1 * DotProduct(0.5)) ** 3,
    "root": (RBF(0.03) + WhiteKernel(0.2)) ** 0.5,
    "nested": (Matern(1.1) + Linear(0.3)) * (RBF(SCALES) * 0.5 + WhiteKernel(0.1)) ** 2,
}
KERNELS = {name: signal + WhiteKernel(0.3) for name, signal in SIGNALS.items()}
