import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from kernfold.adaptation import mmd, rank_of_domain, subspace_disagreement
from reference import adaptation as reference

forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@forms
def test_disagreement_matches_its_definition(shift, form):
    Xs, Xt = shift[0], shift[2]
    pooled = np.vstack([Xs - Xs.mean(axis=0), Xt - Xt.mean(axis=0)])
    expected = reference.disagreement(*(reference.principal_axes(X, 12) for X in (Xs, Xt, pooled)))
    assert_allclose(subspace_disagreement(form(Xs), form(Xt)), expected, atol=1e-7)
    assert_allclose(subspace_disagreement(form(Xs), form(Xt), 5), expected[:5], atol=1e-9)


@forms
def test_rank_of_domain_matches_its_definition_and_is_symmetric(shift, form):
    Xs, Xt = shift[0], shift[2]
    assert rank_of_domain(form(Xs), form(Xt), 4) == pytest.approx(
        reference.rank_of_domain(Xs, Xt, 4)
    )
    assert rank_of_domain(form(Xt), form(Xs)) == pytest.approx(reference.rank_of_domain(Xs, Xt, 6))
    assert rank_of_domain(form(Xs), form(Xs)) < 1e-20


@pytest.mark.parametrize("unit, offset", [(1e-160, 0), (1e-20, 0), (1e160, 0), (1, 15), (1, 1e6)])
def test_subspace_measures_ignore_units_and_offsets(shift, unit, offset):
    for measure in (rank_of_domain, subspace_disagreement):
        found = measure(unit * shift[0] + offset, unit * shift[2] - offset)
        assert_allclose(found, measure(shift[0], shift[2]), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("authors_dimensions", [False, True])
def test_rank_of_domain_gives_the_published_ranking(office, authors_dimensions):
    X = {letter: reference.standardize(rows) for letter, (rows, _) in office.items()}
    for target, published in {"C": "AWD", "A": "CWD", "D": "WCA", "W": "DAC"}.items():
        ranks = []
        for source in published:
            d = 10 if {source, target} in ({*"CD"}, {*"AW"}, {*"DW"}) else 20
            ranks.append(rank_of_domain(X[source], X[target], d if authors_dimensions else "auto"))
        assert ranks == sorted(ranks)


@forms
@pytest.mark.parametrize(
    "m, n, width",
    [(1, 1, 1), (2, 3, 5), (145, 390, 3), (530, 401, 31), (150, 107, 129), (300, 213, 403)],
)
def test_mmd_matches_the_dense_formula(m, n, width, form):
    rng = np.random.default_rng(0)
    Xs, Xt = rng.normal(size=(m, width)), rng.normal(0.3, size=(n, width))
    median = reference.median_bandwidth(Xs, Xt)
    assert mmd(form(Xs), form(Xt)) == pytest.approx(reference.mmd(Xs, Xt, median), rel=1e-11)
    assert mmd(form(Xs), form(Xt), 0.7, squared=True) == pytest.approx(
        reference.mmd(Xs, Xt, 0.7) ** 2
    )


def test_mmd_has_the_right_limits(shift):
    Xs, Xt = shift[0], shift[2]
    distance = np.linalg.norm(Xs.mean(axis=0) - Xt.mean(axis=0))
    assert mmd(Xs, Xt, 1e12) == pytest.approx(np.sqrt(2) * distance / 1e12, rel=1e-10, abs=0)
    assert mmd(Xs, Xt, 1e-300) == pytest.approx(np.sqrt(1 / len(Xs) + 1 / len(Xt)))
    assert mmd(Xs, Xs[::-1]) == 0 == mmd(np.ones((3, 2)), np.ones((4, 2)))


def test_mmd_sees_a_shift_even_when_most_rows_coincide():
    Xs, Xt = np.zeros((2, 500, 1))
    Xt[:50] = 1
    assert mmd(Xs, Xt) == pytest.approx(np.sqrt(2) * 0.1, rel=1e-3)


def test_mmd_of_many_rows_does_not_depend_on_their_order():
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 3100, 2)) * [[[1]], [[1.3]]]
    assert mmd(Xs, Xt) == pytest.approx(mmd(Xt[::-1], Xs), rel=1e-10)


@pytest.mark.parametrize("measure", [mmd, rank_of_domain, subspace_disagreement])
@given(unit=st.sampled_from([1e-200, 1e-12, 1e12, 1e200]), offset=st.sampled_from([0, 1e6]))
def test_units_and_offsets_change_nothing(measure, unit, offset):
    Xs, Xt = np.random.default_rng(0).normal(size=(2, 30, 6))
    moved = measure((Xs + offset) * unit, (Xt + offset) * unit)
    assert_allclose(moved, measure(Xs, Xt), atol=1e-7)


@pytest.mark.parametrize("measure", [mmd, rank_of_domain, subspace_disagreement])
def test_bad_input_is_refused_by_cause(shift, measure):
    Xs, Xt = shift[0], shift[2]
    for arguments, cause in [
        ((Xs, Xt[:, :5]), "12 features.* has 5"),
        ((Xs, Xt * np.nan), "Xt contains NaN"),
        ((Xs[:0], Xt), "0 sample"),
        ((Xs, None), "None"),
        ((Xs, Xt, -1), "positive"),
    ]:
        with pytest.raises(ValueError, match=cause):
            measure(*arguments)
