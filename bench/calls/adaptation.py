"""Domain adaptation, beside SciPy, scikit-learn, piqp and the NumPy references.

An input gives the rows of each domain. A reference that stands for an estimator checks its input as
scikit-learn's estimators do.
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import linalg
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array

import kernfold
from calls import Input, Trial, call, sheet
from kernfold import adaptation

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from reference import adaptation as reference
from reference import adaptive_classifiers as plain

SHAPE = {"usual": 1000, "columns": 50, "wide": 800}
FLOWS = "GeodesicFlowKernel", "SampledGeodesicFlow"
CLASSIFIERS = "GFKClassifier", "LandmarkClassifier", "AlignmentClassifier"
checked = partial(check_array, dtype=np.float64)


def each(kinds, *methods):
    return [f"{kind}.{method}" for kind in kinds for method in methods]


def domain(input, seed):
    """Rows and labels. Any seed but 0 gives the target: the sheet, distorted and in other units."""
    X, _, y = sheet(input.rows, input.columns, seed)
    if seed > 0:
        X = 2 * X + 0.8 * np.roll(X, 1, axis=1) ** 2 + 1
    return input.dress(X), y


def pair(input):
    return *domain(input, 0), domain(input, 1)[0]


@cache
def fitted(kind, columns, form):
    Xs, ys, Xt = pair(Input(SHAPE["usual"], columns, form))
    return getattr(kernfold, kind)(*[10] * (kind in FLOWS)).fit(Xs, ys, X_target=Xt)


@call(
    "principal_angles",
    "geodesic_flow_kernel",
    usual=500,
    columns=20,
    wide=200,
    least=30,
    time=2,
    memory=2,
)
def angles(name, input):
    A, B = map(input.dress, np.random.default_rng(0).normal(size=(2, input.rows, input.columns)))
    if name == "principal_angles":
        theirs = partial(linalg.subspace_angles, A, B)
        return Trial(partial(adaptation.principal_angles, A, B), "SciPy", theirs)

    def kernel():
        L = reference.closed_form_factor(*(np.linalg.qr(np.asarray(X, float))[0] for X in (A, B)))
        return L @ L.T

    ours = partial(adaptation.geodesic_flow_kernel, A, B)
    return Trial(ours, "NumPy", kernel, traffic=16 * input.rows**2)


def disagreement(Xs, Xt, k):
    S, T = (X - X.mean(axis=0) for X in (Xs, Xt))
    axes = [reference.principal_axes(X, min(k, len(S) - 1)) for X in (S, T, np.vstack([S, T]))]
    return reference.disagreement(*axes), axes


def automatic_bases(Xs, Xt):
    for k in (32, 64, 128, 256):
        curve, (Ps, Pt, _) = disagreement(Xs, Xt, k)
        if curve.max() >= 0.99 or len(curve) < k:
            break
    d = np.argmax(np.minimum(curve, 0.99)) + 1
    return Ps[:, :d], Pt[:, :d]


@call("subspace_disagreement", "rank_of_domain", least=3, **SHAPE)
def subspace_measures(name, input):
    Xs, _, Xt = pair(input)
    peer = partial(disagreement, k=64)
    if name == "rank_of_domain":
        peer = partial(reference.rank_of_domain, d=min(8, input.rows - 1))
    ours, flops = partial(getattr(adaptation, name), Xs, Xt), 2 * input.rows * input.columns**2
    return Trial(ours, "NumPy", lambda: peer(checked(Xs), checked(Xt)), (Xs, Xt), flops)


@call("mmd", usual=500, columns=50, wide=800, time=2, dense=True)
def discrepancy(name, input):
    Xs, _, Xt = pair(input)
    theirs = lambda: reference.median_mmd(checked(Xs), checked(Xt))
    flops = 4 * input.rows**2 * input.columns
    return Trial(partial(adaptation.mmd, Xs, Xt), "NumPy", theirs, (Xs, Xt), flops)


@call("select_landmarks", usual=300, columns=50, wide=800, least=6, time=3, memory=2, dense=True)
def landmarks(name, input):
    from adaptation_piqp import piqp_weights

    Xs, ys, Xt = pair(input)

    def theirs():
        S, T = checked(Xs), checked(Xt)
        L = reference.closed_form_factor(*automatic_bases(S, T))
        for width in reference.median_bandwidth(S @ L, T @ L) * 2.0 ** np.arange(-6, 7):
            piqp_weights(*reference.landmark_programme(S @ L, ys, T @ L, width))

    return Trial(partial(adaptation.select_landmarks, Xs, ys, Xt), "NumPy and piqp", theirs)


@call(*each(["DomainScaler"], "fit", "fit_transform"), least=2, **SHAPE)
def fit_scaler(name, input):
    Xs, _, Xt = pair(input)
    method = name.split(".")[1]
    ours = lambda: getattr(kernfold.DomainScaler(), method)(Xs, X_target=Xt)
    theirs = lambda: (getattr(StandardScaler(), method)(Xs), StandardScaler().fit(Xt))
    return Trial(ours, "StandardScaler", theirs, (Xs, Xt))


@call(*each(["DomainScaler"], "transform", "inverse_transform"), **SHAPE)
def scale(name, input):
    X, training = (
        domain(input, 2)[0],
        domain(Input(SHAPE["usual"], input.columns, input.form), 1)[0],
    )
    ours, theirs = (
        partial(getattr(model, name.split(".")[1]), X)
        for model in (
            fitted("DomainScaler", input.columns, input.form),
            StandardScaler().fit(training),
        )
    )
    return Trial(ours, "StandardScaler", theirs, (X,), traffic=16 * X.size)


@call(*each(FLOWS, "fit", "fit_transform"), least=3, **SHAPE)
def fit_flow(name, input):
    (kind, method), (Xs, _, Xt) = name.split("."), pair(input)

    def theirs():
        S = checked(Xs)
        Ps, Pt = automatic_bases(S, checked(Xt))
        sampled = kind == "SampledGeodesicFlow"
        L = (
            reference.flow(Ps, Pt, *np.arange(0.05, 1, 0.1))
            if sampled
            else reference.closed_form_factor(Ps, Pt)
        )
        return L if method == "fit" else S @ L

    ours = lambda: getattr(getattr(kernfold, kind)(), method)(Xs, X_target=Xt)
    return Trial(ours, "NumPy", theirs, (Xs, Xt), 2 * input.rows * input.columns**2)


@call(*each(FLOWS, "transform"), **SHAPE)
def transform(name, input):
    model, X = fitted(name.split(".")[0], input.columns, input.form), domain(input, 2)[0]
    L = model.components_.T
    work = 2 * X.size * L.shape[1], 8 * (X.size + len(X) * L.shape[1])
    return Trial(partial(model.transform, X), "NumPy", lambda: checked(X) @ L, (X,), *work)


def fit_classifier(name, input):
    """The references keep no model, so both sides also classify the target."""
    from adaptation_piqp import supported_weights

    kind, (Xs, ys, Xt) = name.split(".")[0], pair(input)
    peer = {
        "GFKClassifier": plain.gfk_scores,
        "LandmarkClassifier": partial(plain.landmark_scores, solve=supported_weights),
        "AlignmentClassifier": plain.alignment_scores,
    }[kind]
    ours = lambda: getattr(kernfold, kind)().fit(Xs, ys, X_target=Xt).predict(Xt)
    return Trial(ours, "NumPy and scikit-learn", lambda: peer(checked(Xs), ys, checked(Xt)))


# Between these sizes the anchors double, which takes four times the time and twice the memory.
call("GFKClassifier.fit", "AlignmentClassifier.fit", least=30, time=1.6, memory=1.3, **SHAPE)(
    fit_classifier
)
call("LandmarkClassifier.fit", least=30, time=3, memory=2, **SHAPE | {"usual": 200})(fit_classifier)


@call(*each(CLASSIFIERS, "predict", "predict_proba", "score"), **SHAPE)
def predict(name, input):
    (kind, method), (X, y) = name.split("."), domain(input, 2)
    model = fitted(kind, input.columns, input.form)

    def theirs():
        P = plain.probabilities(model, checked(X))
        if method == "predict_proba":
            return P
        best = model.classes_[P.argmax(axis=1)]
        return best if method == "predict" else accuracy_score(y, best)

    ours = partial(getattr(model, method), X, *[y] * (method == "score"))
    return Trial(ours, "NumPy and scikit-learn", theirs, (X,), 2 * len(X) * stored_products(model))


def stored_products(model):
    """The multiplications for one row: each entry of the model's maps and anchors is used once."""
    if hasattr(model, "estimator_"):
        return model.components_.size + model.estimator_.kernel_.anchors_.size
    if hasattr(model, "trust_"):
        return model.components_.size + model._plain_coef.size + model._kernel.anchors_.size
    return model._factors.size + sum(kernel.anchors_.size for kernel in model._mixture.kernels_)
