"""The augmenter: imbalanced-learn's conventions, and what its rows do for a classifier."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import GPLVMAugmenter
from reference.supervised import draw

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
X, y = load_wine(return_X_y=True)


@pytest.fixture
def imblearn(missing):
    try:
        import imblearn
    except ImportError:
        missing("imbalanced-learn is not installed")
    return imblearn


@parametrize_with_checks([GPLVMAugmenter()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "strategy",
    [
        "auto",
        "all",
        "minority",
        "not minority",
        "not majority",
        0.77,
        {2: 90, 0: 59},
        lambda y: {1: len(y)},
    ],
)
def test_strategies_are_imbalanced_learns(imblearn, strategy):
    labels = y == 2 if isinstance(strategy, float) else y
    ours, peer = GPLVMAugmenter(strategy), imblearn.over_sampling.SMOTE(sampling_strategy=strategy)
    X_more, y_more = ours.fit_resample(X, labels)
    assert_array_equal(y_more, peer.fit_resample(X, labels)[1])
    assert ours.sampling_strategy_ == peer.sampling_strategy_
    assert_array_equal(X_more[:178], X)
    assert len(X_more) == len(y_more)


def test_it_works_in_a_pipeline(imblearn):
    steps = StandardScaler(), GPLVMAugmenter(random_state=0), SVC()
    pipeline = imblearn.pipeline.make_pipeline(*steps)
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.95
    assert pipeline.fit(X, y)[-1].shape_fit_ == (213, 13)


def test_it_beats_smote_and_nothing_on_rows_held_out(imblearn, oil_flow):
    scores = np.zeros(3)
    for (rows, labels), sizes in [
        (oil_flow("Trn"), (60, 10, 10)),
        (load_digits(return_X_y=True), (40, 8)),
    ]:
        for seed in range(3):
            train = draw(labels, sizes, seed)
            given = rows[train], labels[train]
            samplers = GPLVMAugmenter(random_state=0), imblearn.over_sampling.SMOTE(random_state=0)
            for i, data in enumerate([*(s.fit_resample(*given) for s in samplers), given]):
                predicted = SVC().fit(*data).predict(rows[~train])
                scores[i] += balanced_accuracy_score(labels[~train], predicted)
    assert scores[0] > scores[1:].max()


def test_new_rows_are_like_their_class_and_are_no_copies():
    new = GPLVMAugmenter({2: 2048}, random_state=0).fit_resample(X, y)[0][178:]
    real = X[y == 2]
    assert np.abs((new.mean(axis=0) - real.mean(axis=0)) / real.std(axis=0)).max() < 0.15
    assert_allclose(new.std(axis=0), real.std(axis=0), rtol=0.35)
    assert cdist(new / X.std(axis=0), X / X.std(axis=0)).min() > 0.2
    assert (new >= X.min(axis=0)).all() and (new <= X.max(axis=0)).all()


def test_a_tight_class_stays_tight_and_a_large_one_is_covered():
    rng = np.random.default_rng(0)
    rows = np.r_[0.01 * rng.normal(size=(20, 3)), rng.normal(size=(600, 3))]
    new = GPLVMAugmenter({0: 220, 1: 1200}, random_state=0).fit_resample(
        rows, np.arange(620) >= 20
    )[0]
    assert new[620:820].std() < 0.015
    assert_allclose(new[820:].std(axis=0), 1.1, atol=0.1)  # The shared noise alone gives 1.08.


def test_frames_keep_their_columns_and_types():
    frame = pd.DataFrame(
        {
            "single": X[:, 0].astype(np.float32),
            "count": X[:, 4].astype(np.int16),
            "nullable": pd.array(X[:, 12], dtype="Int64"),
            "flag": X[:, 1] > 2,
            "level": pd.Categorical(10 * np.round(X[:, 6]).astype(int)),
            "large": 2**60 + 2**20 * np.arange(178) + 1,
            "constant": 0.1,
        },
        index=np.arange(178)[::-1],
    )
    names = pd.Series(np.array(["z", "b", "m"])[y], frame.index, dtype="category", name="kind")
    more, more_names = GPLVMAugmenter(random_state=0).fit_resample(frame, names)
    pd.testing.assert_frame_equal(more[:178], frame.reset_index(drop=True), check_exact=True)
    pd.testing.assert_series_equal(more_names[:178], names.reset_index(drop=True))
    assert more.notna().all(axis=None) and (more["constant"] == 0.1).all()
    assert more.index.equals(more_names.index) and set(more_names.value_counts()) == {71}


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["z", "b", "m"])])
def test_polars_frames_keep_their_columns_and_types(kind):
    frame = pl.DataFrame(
        {
            "double": X[:, 0],
            "single": X[:, 2].astype(np.float32),
            "count": X[:, 4].astype(np.uint8),
            "flag": X[:, 1] > 2,
            "large": 2**60 + 2**20 * np.arange(178) + 1,
        }
    )
    names = pl.Series("kind", np.array(["z", "b", "m"])[y], dtype=kind)
    augmenter = GPLVMAugmenter(random_state=0)
    more, more_names = augmenter.fit_resample(frame, names)
    assert more.schema == frame.schema and more[:178].equals(frame)
    assert more_names.dtype == kind and more_names[:178].equals(names, check_names=True)
    expected = augmenter.fit_resample(frame.to_numpy(), names.to_list())
    assert_allclose(more.to_numpy(), expected[0], rtol=1e-6)
    assert more_names.to_list() == expected[1]
    with pytest.warns(UserWarning, match="column-vector"):
        assert augmenter.fit_resample(frame, names.to_frame())[1].equals(more_names.to_frame())


def test_a_missing_value_is_named():
    for frame in (
        pd.DataFrame(X, dtype="Float64").mask(X[0, 0] == X),
        pl.DataFrame({"a": X[:, 0], "b": [None, *X[1:, 1]]}),
    ):
        with pytest.raises(ValueError, match="NaN"):
            GPLVMAugmenter().fit_resample(frame, y)


@pytest.mark.parametrize("factor, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_extreme_units_change_nothing(factor, offset):
    rows = X + np.pi / 10 + offset - offset  # With only the digits that the offset leaves.
    plain, moved = (
        GPLVMAugmenter(random_state=0).fit_resample(data, y)[0]
        for data in (rows, factor * rows + offset)
    )
    assert np.abs(((moved - offset) / factor - plain) / X.std(axis=0)).max() < 1e-3


def test_lists_small_types_and_one_hot_labels_keep_their_form():
    augmenter = GPLVMAugmenter(random_state=0)
    X_more, y_more = augmenter.fit_resample(X, y)
    assert augmenter.fit_resample(X.tolist(), y.tolist()) == (X_more.tolist(), y_more.tolist())
    assert_array_equal(augmenter.fit_resample(X, np.eye(3)[y])[1], np.eye(3)[y_more])
    for dtype in (np.float32, np.uint16):
        assert augmenter.fit_resample(X.astype(dtype), y)[0].dtype == dtype


def test_a_seed_repeats_and_units_change_nothing():
    rows = X + 0.123
    first, other = (GPLVMAugmenter(random_state=s).fit_resample(rows, y)[0] for s in (0, 1))
    scaled = GPLVMAugmenter(random_state=0).fit_resample(1e-9 * (rows + 5), y)[0]
    assert_allclose(scaled / 1e-9 - 5, first, rtol=1e-5)
    assert not np.allclose(first, other)


def test_only_a_class_that_must_grow_can_be_too_small(capsys):
    rows, names = np.r_[X, X[:3] + 1, X[:3] + 1], [*map(str, y), *["rare"] * 6]
    with pytest.raises(ValueError, match=r"'rare' is too small.*3 distinct"):
        GPLVMAugmenter().fit_resample(rows, names)
    assert len(GPLVMAugmenter({"0": 60, "rare": 6}).fit_resample(rows, names)[0]) == 185
    assert capsys.readouterr() == ("", "")
    assert len(GPLVMAugmenter(verbose=True).fit_resample(X[55:70, :1], y[55:70])[0]) == 22
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    "options, message",
    [
        ({"sampling_strategy": "majority"}, "must be one of"),
        ({"sampling_strategy": 0.5}, "only for two classes"),
        ({"sampling_strategy": {7: 100}}, "not in y"),
        ({"sampling_strategy": {0: 10}}, "only added"),
        ({"sampling_strategy": {0: 10**13}}, "GB of memory"),
        ({"sampling_strategy": {0: 10**30}}, "GB of memory"),
        ({"spread": -1}, "spread"),
        ({"init": X[:, :2]}, "init"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        GPLVMAugmenter(**options).fit_resample(X, y)
