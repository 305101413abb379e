"""Saving and loading, beside joblib."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib

import kernfold
from calls import Trial, call, sheet

FOLDER = TemporaryDirectory()
OURS, THEIRS = Path(FOLDER.name) / "ours", Path(FOLDER.name) / "theirs"


@cache
def fitted(input):
    X = sheet(input.rows, input.columns)[0]
    return kernfold.GPLVM(1, init="pca", max_iter=5, random_state=0).fit(input.dress(X))


@call("save", "load", usual=1000, least=3)
def storage(name, input):
    model = fitted(input)
    saves = lambda: kernfold.save(model, OURS), lambda: joblib.dump(model, THEIRS)
    loads = lambda: kernfold.load(OURS), lambda: joblib.load(THEIRS)
    for save in saves:
        save()
    ours, theirs = saves if name == "save" else loads
    return Trial(ours, "joblib", theirs, traffic=2 * OURS.stat().st_size)
