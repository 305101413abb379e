"""The only classes that a file can hold. Their names and attributes are part of the format.

To rename one, or to change what its attributes mean, raise the format's version and convert older
states in `build`. A new parameter or field needs nothing, as long as it has a default.
"""

import dataclasses
import inspect
from functools import cache
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.gaussian_process import kernels
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from kernfold import adaptation, gp, latent, motion
from kernfold.adaptation import _mixture, _ridge, _views
from kernfold.gp import _inducing, _laplace, _posterior, _radial
from kernfold.latent import (
    _back_constraints,
    _class_encoder,
    _closed_form,
    _coassignment,
    _decoder,
    _departure,
    _dynamics,
    _linear_classifier,
    _matching,
    _patches,
    _posing,
    _sparse_decoder,
    _units,
)

_PUBLIC = [
    kind
    for package in (adaptation, gp, latent, motion)
    for kind in map(vars(package).get, package.__all__)
    if inspect.isclass(kind) and issubclass(kind, BaseEstimator)
]
_PARTS = [
    adaptation.Landmarks,
    _mixture.KernelMixture,
    _ridge.AnchorKernel,
    _ridge.AnchorRidgeClassifier,
    _views.CommonScaler,
    _views.CountScaler,
    _views.EvenScaler,
    gp.Linear,
    *_radial.Radial.__subclasses__(),
    motion.Skeleton,
    _posterior.Posterior,
    _back_constraints.KernelEncoder,
    _back_constraints.NetworkEncoder,
    _closed_form.Projection,
    _decoder.Decoder,
    _decoder.GappedDecoder,
    _units.Units,
    _patches.Patches,
    _patches.PatchDecoder,
    _coassignment.Coassignment,
    _laplace.LaplacePosterior,
    _class_encoder.RowRegression,
    _class_encoder.ClassDensity,
    _class_encoder.ClassEncoder,
    _linear_classifier.ClassShapes,
    _inducing.InducingPosterior,
    _sparse_decoder.SparseDecoder,
    _departure.Departure,
    _dynamics.Dynamics,
    _matching.Matcher,
    _posing.Style,
]
_SCIKIT_LEARN = [
    kernels.Sum,
    kernels.Product,
    kernels.Exponentiation,
    kernels.ConstantKernel,
    kernels.WhiteKernel,
    kernels.DotProduct,
    kernels.RBF,
    kernels.Matern,
    kernels.RationalQuadratic,
    kernels.ExpSineSquared,
    GaussianNB,
    KNeighborsClassifier,
    LinearDiscriminantAnalysis,
    LinearSVC,
    LogisticRegression,
    PCA,
    Pipeline,
    StandardScaler,
]
CLASSES: dict[str, Any] = {kind.__name__: kind for kind in [*_PUBLIC, *_PARTS, *_SCIKIT_LEARN]}


def state_of(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    if isinstance(value, KNeighborsClassifier) and hasattr(value, "classes_"):
        # Its search tree is compiled, so keep what it takes to build that again.
        return value.get_params() | {"training": [value._fit_X, value.classes_[value._y]]}
    return vars(value)


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def build(name: str, state: dict[str, Any]) -> Any:
    """The inverse of `state_of`. No constructor runs, so the file's values are only ever data."""
    if name not in CLASSES:
        raise ValueError(f"it names the unknown class {name!r}")
    kind = CLASSES[name]
    if issubclass(kind, tuple):
        return kind(**state)
    training = state.pop("training", None) if kind is KNeighborsClassifier else None
    value = object.__new__(kind)
    vars(value).update(_defaults(kind) | state)
    return value if training is None else value.fit(*training)
