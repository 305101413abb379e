"""Every long call shows one bar if asked, and works through its rows in blocks."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kernfold import GPLVM, BayesianGPLVM
from reference.scores import curve, hide

X, NEW = curve(40)[0], hide(curve(4200, seed=1)[0])
CALLS = {
    "transform": lambda model: model.transform(NEW),
    "inverse_transform": lambda model: model.inverse_transform(np.nan_to_num(NEW[:, :2]), True),
    "impute": lambda model: model.impute(NEW, True),
    "sample": lambda model: model.sample(len(NEW), 0),
    "score_samples": lambda model: model.score_samples(NEW),
}


@pytest.fixture(scope="module", params=[GPLVM, BayesianGPLVM])
def model(request):
    return request.param(2, random_state=0).fit(X)


@pytest.mark.parametrize("name", CALLS)
def test_verbose_shows_one_bar_and_changes_no_result(model, name, capsys):
    quiet = CALLS[name](model.set_params(verbose=False))
    assert capsys.readouterr() == ("", "")
    assert_array_equal(CALLS[name](model.set_params(verbose=True)), quiet)
    shown = capsys.readouterr().err
    assert (shown.count("\n"), f".{name}: 100%" in shown, "4200/4200" in shown) == (1, True, True)


def test_blocks_join_up(model):
    for call in (model.transform, model.impute, model.score_samples):
        assert_array_equal(call(NEW)[4000:], call(NEW[4000:]))


@pytest.mark.parametrize("kind", [GPLVM, BayesianGPLVM])
def test_a_fit_with_minibatches_shows_one_bar(kind, capsys):
    kind(1, n_inducing=10, init="pca", verbose=True).fit(curve(4200)[0])
    assert capsys.readouterr().err.count("\n") == 1
