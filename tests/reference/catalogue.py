"""One small fitted model of every estimator and of each of its kinds of state."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.neighbors import KNeighborsClassifier

import kernfold as kf
from kernfold.gp import Linear

# No random generator, so that the rows are the same under every version of NumPy.
_T = np.linspace(0, 5, 36)[:, np.newaxis]
_ROWS = np.sin(_T * [1, 1.5, 2, 0.5] + [0, 1, 2, 3]) + 0.05 * np.sin(np.arange(144) ** 2).reshape(
    36, 4
)
X = pd.DataFrame(_ROWS, columns=["a", "$b$", "_c", "δ"])
NEW = X * 1.1 + 0.05
GAPPED = X.mask(np.arange(144).reshape(36, 4) % 11 == 0)
LABELS = np.repeat(np.array(["cat", "dog", "émeu"], dtype=object), 12)
NUMBERS = _T[:, 0] ** 2


def _adapt(model):
    return model.fit(X, LABELS, X_target=NEW)


FITS = {
    "DomainScaler": lambda: _adapt(kf.DomainScaler()),
    "GeodesicFlowKernel": lambda: _adapt(kf.GeodesicFlowKernel(2)),
    "SampledGeodesicFlow": lambda: _adapt(kf.SampledGeodesicFlow(2, 3)),
    "GFKClassifier": lambda: _adapt(kf.GFKClassifier()),
    "GFKClassifier-neighbours": lambda: _adapt(kf.GFKClassifier(KNeighborsClassifier(1), 2)),
    "LandmarkClassifier": lambda: _adapt(kf.LandmarkClassifier()),
    "AlignmentClassifier": lambda: _adapt(kf.AlignmentClassifier()),
    "AlignmentClassifier-unscaled": lambda: _adapt(kf.AlignmentClassifier(standardize=False)),
    "GPRegressor": lambda: kf.GPRegressor().fit(X, NUMBERS),
    "GPRegressor-kernel": lambda: kf.GPRegressor(
        RBF([1.0] * 4) ** 2 + Linear(1.0, "fixed") + WhiteKernel(), optimizer=None
    ).fit(X, NUMBERS),
    "GPLVM": lambda: kf.GPLVM(random_state=np.random.RandomState(1)).fit(X),
    "GPRegressor-inducing": lambda: kf.GPRegressor(n_inducing=8, random_state=0).fit(X, NUMBERS),
    "BayesianGPLVM": lambda: kf.BayesianGPLVM(2, n_inducing=8, random_state=0).fit(X),
    "BayesianGPLVM-gaps": lambda: kf.BayesianGPLVM(2, n_inducing=8, random_state=0).fit(GAPPED),
    "ScaledGPLVM": lambda: kf.ScaledGPLVM().fit(X),
    "GPDM": lambda: kf.GPDM(2).fit(X, lengths=[20, 16]),
    "GPLVM-inducing": lambda: kf.GPLVM(1, n_inducing=8, random_state=0).fit(X),
    "DiscriminativeGPLVM": lambda: kf.DiscriminativeGPLVM(random_state=0).fit(X, LABELS),
    "SupervisedLinearGPLVM": lambda: kf.SupervisedLinearGPLVM(random_state=0).fit(X, LABELS),
    "SupervisedLinearGPLVMRegressor": lambda: kf.SupervisedLinearGPLVMRegressor(random_state=0).fit(
        X, NUMBERS
    ),
    "GPLVMAugmenter": lambda: kf.GPLVMAugmenter(random_state=0).fit(X[5:], LABELS[5:]),
    "WarpedMixture": lambda: kf.WarpedMixture(max_iter=30, random_state=0).fit(X),
    "GPLVM-gaps": lambda: kf.GPLVM(1).fit(GAPPED),
    "GPLVM-linear": lambda: kf.GPLVM(kernel="linear").fit(X),
    "GPLVM-kernel": lambda: kf.GPLVM(1, back_constraint="kernel").fit(X),
    "GPLVM-mlp": lambda: kf.GPLVM(1, back_constraint="mlp", init="pca").fit(X),
}


@cache
def fitted(name):
    return FITS[name]()


def results(model):
    """What a user would ask of the model, by the name of the call."""
    calls = [name for name in ("transform", "predict", "predict_proba") if hasattr(model, name)]
    found = {name: getattr(model, name)(NEW) for name in calls}
    if hasattr(model, "embedding_") and hasattr(model, "inverse_transform"):
        found["decoded"] = np.array(
            model.inverse_transform(model.embedding_ + 0.1, return_std=True)
        )
    if hasattr(model, "fit_resample"):
        found["resampled"] = clone(model).fit_resample(X[5:], LABELS[5:])[1]
    return {name: a.astype(str) if a.dtype == object else a for name, a in found.items()}
