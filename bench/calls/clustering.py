"""The warped mixture: fits beside its sampler in NumPy, and new rows beside kernel estimates."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax
from sklearn.neighbors import KernelDensity

from calls import Input, Trial, call, sheet
from calls.supervised import GENERATION, generation
from kernfold import WarpedMixture
from kernfold.latent._warp import _MOST_LEAPS
from reference import warped as reference

TRAINING_ROWS = 200


def clustered(input, seed=0):
    """Three strips of the sheet, moved apart."""
    X, _, y = sheet(input.rows, input.columns, seed)
    return input.dress(X + 2.0 * y[:, np.newaxis])


@call("WarpedMixture.fit", usual=40, least=6, time=3, memory=2, forms=False, dense=True)
@call("WarpedMixture.fit_transform", usual=6, least=6, time=3, memory=2, forms=False, wide=0)
def fit(name, input):
    """The peer runs as many chains and steps, from one start, and races none."""
    X, model = clustered(input), WarpedMixture(random_state=0)
    Y = (X - X.mean(axis=0)) / X.std()
    warp, rng = model._warp(Y), np.random.default_rng(0)

    def theirs():
        for _ in range(model.n_chains):
            point, labels = np.r_[Y[:, :2].ravel(), 0, 0, 0], np.zeros(len(Y), dtype=int)
            for _ in range(model.max_iter):
                settings = warp.prior, warp.kernel.bounds, rng, 1e-3, _MOST_LEAPS
                point = reference.step(point, Y, labels, *settings)

    return Trial(lambda: getattr(model, name.split(".")[1])(X), "NumPy", theirs)


@cache
def fitted(columns, frame):
    seen = clustered(Input(TRAINING_ROWS, columns, "frame" if frame else "C"), seed=1)
    return WarpedMixture(max_iter=40, random_state=0).fit(seen), seen


def flops(model, name, input):
    """A row is multiplied by the mean and the spans of every patch."""
    patches = model._decoder.own if name.endswith("transform") else model._decoder.density
    return 2 * input.rows * (patches.means.size + patches.spans.size)


@call(
    *(f"WarpedMixture.{method}" for method in ("predict", "predict_proba", "transform")),
    usual=1000,
)
def assign(name, input):
    """The peer is a kernel estimate of each cluster's density."""
    (model, seen), X = fitted(input.columns, input.form == "frame"), clustered(input)
    ours, sizes = getattr(model, name.split(".")[1]), np.bincount(model.labels_)
    peers = [KernelDensity(bandwidth=0.3).fit(seen[model.labels_ == c]) for c in range(len(sizes))]
    theirs = lambda: softmax(np.log(sizes) + np.transpose([p.score_samples(X) for p in peers]), 1)
    return Trial(lambda: ours(X), "KernelDensity", theirs, (X,), flops(model, name, input))


@call(*(f"WarpedMixture.{method}" for method in (*GENERATION, "score")), usual=300, forms=False)
def generate(name, input):
    model, seen = fitted(input.columns, False)
    trial = generation(model, seen, name.split(".")[1], clustered(input))
    return replace(trial, flops=flops(model, name, input)) if "score" in name else trial
