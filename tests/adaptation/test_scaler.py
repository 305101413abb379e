import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from kernfold import DomainScaler
from reference.adaptation import standardize


def test_each_domain_is_standardised_by_itself():
    rng = np.random.default_rng(0)
    domain = rng.choice([0, 7, -1, -3], size=2000)
    X = rng.normal(size=(2000, 131)) * (1 + domain[:, None] ** 2) + domain[:, None]
    scaler = DomainScaler()
    Z = scaler.fit_transform(X, sample_domain=domain)
    for name in (0, 7, -1, -3):
        assert_allclose(Z[domain == name], standardize(X[domain == name]), atol=1e-12)
    assert_allclose(scaler.inverse_transform(Z, sample_domain=domain), X, atol=1e-12)
    # Rows of no named domain are the target's, and several targets are then pooled.
    assert_allclose(scaler.transform(X[domain < 0]), standardize(X[domain < 0]), atol=1e-12)


def test_fit_transform_sees_the_source_and_transform_the_target(shift):
    Xs, _, Xt, _ = shift
    scaler = DomainScaler()
    assert_allclose(scaler.fit_transform(Xs, X_target=Xt), standardize(Xs), atol=1e-13)
    assert_allclose(scaler.transform(Xt[:1]), standardize(Xt)[:1], atol=1e-13)
    unseen = scaler.transform([Xs[0], Xt[0]], sample_domain=[5, -5])
    assert_allclose(unseen, [standardize(Xs)[0], standardize(Xt)[0]], atol=1e-13)


def test_a_constant_column_stays_at_zero(shift):
    Xs, _, Xt, _ = shift
    Xt[:, 0], Xt[::2, 1], Xt[1::2, 1] = 0.1, 0.1 + 0.2, 0.3  # The second differs only by rounding.
    scaler = DomainScaler().fit(Xs, X_target=Xt)
    assert not scaler.transform(np.vstack([Xt, Xs]))[:, :2].any()


@given(st.sampled_from([1e-250, 1e-12, 1e12, 1e250]), st.sampled_from([0, 1e9]))
def test_units_and_offsets_change_nothing(unit, offset):
    X = np.random.default_rng(0).integers(10, size=(50, 3))
    moved = (X + offset) * unit
    assert_allclose(DomainScaler().fit_transform(moved, X_target=X), standardize(X), atol=1e-6)


def test_sparse_data_are_scaled_but_never_centred():
    X = sparse.random_array((60, 9), density=0.3, random_state=0, format="csr")
    Z = DomainScaler(with_mean=False).fit_transform(X, X_target=2 * X)
    assert sparse.issparse(Z)
    assert_allclose(Z.toarray(), X.toarray() / X.toarray().std(axis=0))
    with pytest.raises(ValueError, match="with_mean=False"):
        DomainScaler().fit(X, X_target=X)
