import re
from contextlib import contextmanager
from time import sleep

import numpy as np
import pytest
from numpy.testing import assert_equal

import kernfold
from kernfold import adaptation
from kernfold._native import core
from kernfold._subspace import as_rows
from kernfold.adaptation import _classifier, _flow

FLOWS = ["GeodesicFlowKernel", "SampledGeodesicFlow"]
CLASSIFIERS = ["GFKClassifier", "LandmarkClassifier", "AlignmentClassifier"]


def assert_one_full_bar(capsys, label, count=""):
    bar = capsys.readouterr().err
    assert bar.count("\n") == 1
    assert re.search(f"{label}: 100%.* {count}", bar)


@pytest.mark.parametrize("kind", FLOWS + CLASSIFIERS)
def test_estimators_show_one_bar_and_give_the_same_results(kind, shift, capsys, monkeypatch):
    monkeypatch.setattr(_flow, "_BLOCK_WORK", 2**20)
    (Xs, ys, Xt, _), method = shift, "transform" if kind in FLOWS else "predict_proba"
    many = np.resize(Xt, (13_000, 12))
    expected = getattr(getattr(kernfold, kind)().fit(Xs, ys, X_target=Xt), method)(many)
    assert capsys.readouterr() == ("", "")
    model = getattr(kernfold, kind)(verbose=True).fit(Xs, ys, X_target=Xt)
    assert_one_full_bar(capsys, kind)
    assert_equal(getattr(model, method)(many), expected)
    assert_one_full_bar(capsys, f"{kind}.{method.split('_')[0]}", "13000/13000")


@pytest.mark.parametrize(
    "name", ["mmd", "rank_of_domain", "subspace_disagreement", "select_landmarks"]
)
def test_functions_show_one_bar_and_give_the_same_results(name, shift, capsys):
    function, data = getattr(adaptation, name), shift[:3] if "select" in name else shift[::2]
    silent = function(*data)
    assert capsys.readouterr() == ("", "")
    shown = function(*data, verbose=True)
    assert_one_full_bar(capsys, name)
    assert_equal(*(getattr(result, "weights", result) for result in (shown, silent)))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_bar_moves_forward_through_the_stages(kind, digits, monkeypatch):
    positions = []

    @contextmanager
    def record(label, total, verbose):
        yield lambda done, objective: positions.append(done)

    monkeypatch.setattr(_classifier, "progress", record)
    getattr(kernfold, kind)(verbose=True).fit(*digits[:2], X_target=digits[2])
    assert len(set(positions)) >= 4
    assert (np.diff([0, *positions]) > -0.05).all()
    assert 0.5 < positions[-1] <= 1


def test_the_core_reports_within_a_stage_and_can_be_stopped_there():
    rows, shares = as_rows(np.random.default_rng(0).normal(size=(200_000, 2))), []

    def report(done, objective):
        shares.append(done)
        sleep(0.05)
        if shares[-1] > shares[0]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        core.squared_mmd(rows, 100, 1.0, report)
    assert 0 <= shares[0] < shares[-1] < 1
