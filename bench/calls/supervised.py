"""The models that learn from labels, and the sweep of a GPLVM's hyperparameter."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.impute import KNNImputer
from sklearn.neighbors import KernelDensity, NeighborhoodComponentsAnalysis

import kernfold
from calls import Input, Trial, call, sheet
from kernfold.latent import phase_transition

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from reference import supervised as reference

DISCRIMINATIVE, LINEAR = "DiscriminativeGPLVM", "SupervisedLinearGPLVM"
REGRESSOR = "SupervisedLinearGPLVMRegressor"
PREDICTIONS = "predict", "predict_proba", "predict_log_proba"
GENERATION = "inverse_transform", "impute", "sample", "score_samples"
TRAINING_ROWS = 300


def labelled(kind, input, seed=0):
    X, Z, y = sheet(input.rows, input.columns, seed)
    return input.dress(X), np.sin(2 * Z[:, 0]) + Z[:, 1] ** 2 / 2 if kind == REGRESSOR else y


def training(kind, input):
    """What a model that is to be asked about `input` learns from."""
    return labelled(kind, Input(TRAINING_ROWS, input.columns, input.form), seed=1)


@cache
def fitted(kind, columns, form):
    return getattr(kernfold, kind)().fit(*training(kind, Input(0, columns, form)))


def gpy_discriminative(X, y):
    import GPy

    def fit():
        model = GPy.models.GPLVM(X - X.mean(axis=0), 2)
        prior = GPy.core.parameterization.priors.DGPLVM(1e-3, np.eye(3)[y], (len(X), 2))
        model.X.set_prior(prior, warning=False)
        model.optimize()

    return fit


@call(f"{DISCRIMINATIVE}.fit", usual=100, least=12, time=3, memory=2, dense=True)
@call(f"{DISCRIMINATIVE}.fit_transform", usual=30, least=12, time=3, memory=2, forms=False, wide=0)
def fit_discriminative(name, input):
    X, y = labelled(DISCRIMINATIVE, input)
    ours = getattr(kernfold.DiscriminativeGPLVM(), name.split(".")[1])
    return Trial(lambda: ours(X, y), "GPy", gpy_discriminative(np.asarray(X, dtype=float), y))


@call(f"{LINEAR}.fit", usual=200, least=12)
@call(f"{LINEAR}.fit process", usual=100, least=12, forms=False)
def fit_linear(name, input):
    """NCA finds a projection by a far simpler objective; the classifier finds none."""
    X, y = labelled(LINEAR, input)
    ours, peer = kernfold.SupervisedLinearGPLVM(), NeighborhoodComponentsAnalysis(2)
    if name.endswith("process"):
        peer = GaussianProcessClassifier(1.0 * RBF(np.sqrt(input.columns)))
    return Trial(lambda: ours.fit(X, y), type(peer).__name__, lambda: peer.fit(X, y))


def relevance_regressor(columns, **options):
    kernel = 1.0 * RBF(np.full(columns, np.sqrt(columns))) + WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, normalize_y=True, **options)


@call(f"{REGRESSOR}.fit", usual=300, least=12)
def fit_regressor(name, input):
    X, y = labelled(REGRESSOR, input)
    ours, peer = kernfold.SupervisedLinearGPLVMRegressor(), relevance_regressor(input.columns)
    return Trial(lambda: ours.fit(X, y), type(peer).__name__, lambda: peer.fit(X, y))


@call(
    *(f"{kind}.{method}" for kind in (DISCRIMINATIVE, LINEAR) for method in PREDICTIONS),
    *(f"{kind}.transform" for kind in (DISCRIMINATIVE, LINEAR, REGRESSOR)),
    f"{REGRESSOR}.predict",
    usual=1000,
)
def new_rows(name, input):
    kind, method = name.split(".")
    X, ours = labelled(kind, input)[0], getattr(fitted(kind, input.columns, input.form), method)
    if method == "transform" and kind != DISCRIMINATIVE:
        peer = NeighborhoodComponentsAnalysis(2, max_iter=1).fit(*training(LINEAR, input))
    elif kind == REGRESSOR:
        peer = relevance_regressor(input.columns, optimizer=None).fit(*training(kind, input))
    else:
        peer = GaussianProcessClassifier(1.0 * RBF(np.sqrt(input.columns)), optimizer=None)
        peer.fit(*training(kind, input))
    theirs = getattr(peer, method, None) or peer.predict_proba
    return Trial(lambda: ours(X), type(peer).__name__, lambda: theirs(X), (X,), 0, 8 * X.size)


def generation(model, seen, method, X):
    """A call that a latent model of the rows `seen` makes with its decoder or its density."""
    ours = getattr(model, method)
    if method == "inverse_transform":
        peer = GaussianProcessRegressor(model.kernel_, optimizer=None).fit(model.embedding_, seen)
        Z = np.random.default_rng(0).normal(size=(len(X), 2))
        return Trial(lambda: ours(Z), type(peer).__name__, lambda: peer.predict(Z), (Z,))
    if method == "impute":
        gaps = np.random.default_rng(0).random(X.shape) < 0.2
        gaps[:, 0], gaps[0, 1] = False, True
        X, peer = X + np.where(gaps, np.nan, 0).astype(np.float32), KNNImputer().fit(seen)
    else:
        peer = KernelDensity(bandwidth=0.3).fit(seen)
    theirs = peer.transform if method == "impute" else getattr(peer, method)
    given = (len(X), np.random.RandomState(0)) if method == "sample" else (X,)
    ours(*given)  # The first call tunes the density.
    checked = () if method == "sample" else given
    return Trial(lambda: ours(*given), type(peer).__name__, lambda: theirs(*given), checked)


@call(*(f"{DISCRIMINATIVE}.{method}" for method in GENERATION), usual=300, forms=False)
def generate(name, input):
    model, seen = fitted(DISCRIMINATIVE, input.columns, "C"), training(DISCRIMINATIVE, input)[0]
    return generation(model, seen, name.split(".")[1], labelled(DISCRIMINATIVE, input)[0])


@call("GPLVMAugmenter.fit", usual=1000, least=18)
def plan(name, input):
    from imblearn.over_sampling import SMOTE

    X, y = labelled(LINEAR, input)
    ours, peer = kernfold.GPLVMAugmenter(), SMOTE()
    return Trial(lambda: ours.fit(X, y), "SMOTE", lambda: peer.fit(X, y), (X,))


@call("GPLVMAugmenter.fit_resample", usual=150, least=18, time=3, memory=2)
def resample(name, input):
    """Every class is doubled. SMOTE, which fits no model, is in bench/augmentation.py."""
    import GPy

    X, y = labelled(LINEAR, input)
    ours = kernfold.GPLVMAugmenter(dict(enumerate(2 * np.bincount(y))), random_state=0)

    def theirs():
        for rows in (np.asarray(X, dtype=float)[y == c] for c in range(3)):
            model = GPy.models.GPLVM(rows - rows.mean(axis=0), 2)
            model.optimize()
            model.predict(np.random.default_rng(0).normal(model.X.values, 0.2))

    return Trial(lambda: ours.fit_resample(X, y), "GPy", theirs)


@call("phase_transition", usual=30, least=4, time=3, memory=2)
def phases(name, input):
    X = labelled(LINEAR, input)[0]
    values = phase_transition(X, values=[1e3]).critical_value * np.geomspace(0.25, 4, 6)
    theirs = lambda: reference.noise_sweep(np.asarray(X, dtype=float), values)
    return Trial(lambda: phase_transition(X, values=values), "NumPy", theirs)
