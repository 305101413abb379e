"""Every estimator survives saving and copying, and every released file still opens.

The files in format-1 must never be rewritten. Running this module adds those of new models.
"""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import kernfold
from reference.catalogue import FITS, GAPPED, LABELS, NEW, X, fitted, results

RELEASED = Path(__file__).with_name("format-1")


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


@pytest.fixture
def through_a_file(tmp_path):
    def reopen(model):
        kernfold.save(model, tmp_path / "model")
        return kernfold.load(tmp_path / "model")

    return reopen


def test_the_catalogue_has_every_estimator():
    exported = {name for name in kernfold.__all__ if isinstance(getattr(kernfold, name), type)}
    assert {name for name in exported if issubclass(getattr(kernfold, name), BaseEstimator)} <= set(
        FITS
    )


@pytest.mark.parametrize("name", FITS)
def test_every_kind_of_copy_gives_the_same_results(name, through_a_file):
    model = fitted(name)
    expected = results(model)
    for duplicate in (
        through_a_file,
        through_joblib,
        copy.deepcopy,
        lambda m: pickle.loads(pickle.dumps(m)),
    ):
        twin = duplicate(model)
        assert_equal(results(twin), expected)
        assert set(vars(twin)) == set(vars(model))
    twin = through_a_file(model)
    if hasattr(model, "feature_names_in_"):
        assert_array_equal(twin.feature_names_in_, model.feature_names_in_, strict=True)
    if hasattr(model, "impute"):
        assert_array_equal(twin.impute(GAPPED), model.impute(GAPPED))
    assert repr(clone(twin)).count("=") == repr(through_a_file(clone(model))).count("=")


@pytest.mark.parametrize("name", FITS)
def test_released_files_open_whole(name):
    model = kernfold.load(RELEASED / f"{name}.kernfold")
    found = results(model)
    for call, expected in np.load(RELEASED / f"{name}.npz").items():
        if expected.dtype.kind == "f":
            assert_allclose(found[call], expected, atol=2e-3)
        else:
            assert_array_equal(found[call], expected)
    assert set(vars(model)) == set(vars(fitted(name)))


@pytest.mark.parametrize(
    "inner",
    [
        GaussianNB(),
        LinearDiscriminantAnalysis(),
        LinearSVC(),
        make_pipeline(StandardScaler(), PCA(2), LogisticRegression()),
    ],
)
def test_plain_scikit_learn_estimators_can_be_nested(inner, through_a_file):
    model = kernfold.GFKClassifier(inner).fit(X, LABELS, X_target=NEW)
    assert_equal(results(through_a_file(model)), results(model))


def test_the_output_container_is_kept(through_a_file):
    model = copy.deepcopy(fitted("GPLVM")).set_output(transform="pandas")
    assert list(through_a_file(model).transform(NEW).columns) == ["gplvm0", "gplvm1"]


if __name__ == "__main__":
    RELEASED.mkdir(exist_ok=True)
    for name in FITS:
        if not (RELEASED / f"{name}.kernfold").exists():
            kernfold.save(fitted(name), RELEASED / f"{name}.kernfold")
            np.savez(RELEASED / f"{name}.npz", **results(fitted(name)))
