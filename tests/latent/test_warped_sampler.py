"""The parts of the warped mixture's sampler, each against an independent route."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp, softmax
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.gp._inducing import InducingKernel
from kernfold.latent._clusters import ClusterPrior
from kernfold.latent._coassignment import Coassignment
from kernfold.latent._groupings import renumber
from kernfold.latent._patches import Patches
from reference import warped as reference

KERNEL = ConstantKernel(1.0, (0.3, 3.0)) * RBF(1.0, (0.7, 3.0)) + WhiteKernel(0.3, (0.15, 0.8))
COVARIANCE, BOUNDS = translate(KERNEL), KERNEL.bounds


def make_prior(q, finite=False):
    return ClusterPrior(q, 0.7, q + 3.0, 2.0, 1.3, finite)


def make_chain(Y, X, labels, theta, prior, seed=0, step=0.25):
    masses = np.linspace(0.7, 1.5, X.size + 3)
    likelihood = core.ExactLikelihood(Y, COVARIANCE)
    return core.WarpedChain(
        likelihood, prior.native(labels), X, theta, *BOUNDS.T, masses, step, 6, seed
    )


@pytest.mark.parametrize("finite", [False, True])
@pytest.mark.parametrize("n, q", [(3, 1), (17, 2), (33, 5)])
def test_energy_matches_the_reference_and_its_own_differences(n, q, finite):
    rng = np.random.default_rng(0)
    Y, X, labels = rng.normal(size=(n, 3)), rng.normal(size=(n, q)), np.arange(n) % 3
    chain = make_chain(Y, X, labels, KERNEL.theta, make_prior(q, finite))
    value, gradient = chain.energy(chain.point)
    expected = reference.energy(chain.point, Y, labels, make_prior(q, finite), BOUNDS)
    assert_allclose(value, expected[0], rtol=1e-10)
    assert_allclose(gradient, expected[1], rtol=1e-7, atol=1e-9)
    direction = 1e-5 * rng.normal(size=len(gradient))
    rise = chain.energy(chain.point + direction)[0] - chain.energy(chain.point - direction)[0]
    assert_allclose(gradient @ direction, rise / 2, rtol=1e-6)


@pytest.mark.parametrize("n, q, hidden", [(5, 1, 0), (33, 2, 0), (40, 3, 0.2)])
def test_the_evidence_matches_the_reference(n, q, hidden):
    rng = np.random.default_rng(0)
    X, labels, prior = rng.normal(size=(n, q)), np.arange(n) % 3, make_prior(q)
    Y = np.where(rng.random((n, 3)) < hidden, np.nan, rng.normal(size=(n, 3)))
    chains = [make_chain(Y, scale * X, labels, KERNEL.theta, prior) for scale in (1, 2)]
    expected = [reference.log_evidence(chain.point, Y, labels, prior, BOUNDS) for chain in chains]
    assert_allclose(core.estimate_evidence(chains, Y, COVARIANCE, 0, 3), expected, atol=1e-3)


@pytest.mark.parametrize("spread, quick", [(0.7, True), (30, False)])
def test_the_quick_likelihood_stays_near_the_exact_one(spread, quick):
    rng, prior, labels = np.random.default_rng(0), make_prior(2), np.zeros(250, int)
    X = spread * rng.normal(size=(250, 2))
    Y = draw_data(X, KERNEL.theta, rng)
    likelihood = core.QuickLikelihood(Y, InducingKernel(KERNEL).basis(X[:1], KERNEL.theta))
    arguments = prior.native(labels), X, KERNEL.theta, *BOUNDS.T, np.full(503, 100.0), 0.01, 2, 0
    core.advance_chains([chain := core.WarpedChain(likelihood, *arguments)], 1, True)
    assert (likelihood.n_inducing > 0) == quick
    value, gradient = chain.energy(chain.point)
    exact = reference.energy(chain.point, Y, chain.labels, prior, BOUNDS)[0]
    assert -1e-6 < value - exact < (4 if quick else 1e-6)
    direction = 1e-5 * rng.normal(size=503)
    rise = chain.energy(chain.point + direction)[0] - chain.energy(chain.point - direction)[0]
    assert_allclose(gradient @ direction, rise / 2, rtol=1e-4)


def test_the_predictive_t_is_a_ratio_of_marginals():
    X, prior = np.random.default_rng(0).normal(size=(7, 3)), make_prior(3)
    centre, root, degrees = prior.predictive(X[:6])
    more, fewer = (prior.native(np.zeros(n, int)).evaluate(X[:n])[0] for n in (7, 6))
    density = stats.multivariate_t(centre, root.T @ root, df=degrees).logpdf(X[6])
    assert_allclose(more - fewer, density + np.log(prior.shares(np.zeros(6, int))[0]))


@pytest.mark.parametrize("finite", [False, True])
@pytest.mark.parametrize("sweeps, splits", [(2, 0), (0, 12)])
def test_each_move_alone_visits_groupings_as_often_as_enumeration_says(sweeps, splits, finite):
    X, prior = 1.5 * np.random.default_rng(1).normal(size=(5, 2)), make_prior(2, finite)
    every = sorted({tuple(renumber(np.array(z))) for z in product(range(5), repeat=5)})
    every = [z for z in every if not finite or max(z) == 2]
    expected = softmax([reference.log_prior(X, np.array(z), prior)[0] for z in every])
    mixture, draws = prior.native(np.array([0, 1, 2, 0, 1])), 10_000
    visits = Counter(
        tuple(renumber(mixture.relabel(X, sweeps, splits, seed))) for seed in range(draws)
    )
    assert set(visits) <= set(every)
    errors = np.array([visits[z] for z in every]) - draws * expected
    assert np.abs(errors / np.sqrt(draws * expected + 1)).max() < 4.5


def draw_from_the_prior(n, prior, rng):
    if prior.finite:
        labels = np.zeros(n, int)
        while labels.max() == 0:
            labels = renumber(rng.choice(2, n, p=rng.dirichlet([prior.concentration] * 2)))
    else:
        labels = np.zeros(n, int)
        for i in range(1, n):
            pulls = np.r_[np.bincount(labels[:i]), prior.concentration]
            labels[i] = rng.choice(len(pulls), p=pulls / pulls.sum())
    X = np.empty((n, prior.q))
    for label in range(labels.max() + 1):
        factor = rng.normal(size=(int(prior.degrees), prior.q)) / np.sqrt(prior.scatter)
        root = np.linalg.cholesky(np.linalg.inv(factor.T @ factor))
        mean = rng.normal(size=prior.q) / np.sqrt(prior.strength)
        X[labels == label] = (mean + rng.normal(size=(np.sum(labels == label), prior.q))) @ root.T
    return X, labels, rng.uniform(*BOUNDS.T)


def draw_data(X, theta, rng):
    s, length, v = np.exp(theta)
    K = s * np.exp(-np.square(X[:, np.newaxis] - X).sum(axis=2) / (2 * length**2))
    return np.linalg.cholesky(K + v * np.eye(len(X))) @ rng.normal(size=(len(X), 2))


def summaries(Y, X, labels, theta):
    gap, apart = np.log(np.square(X[0] - X[1]).sum()), np.log(np.square(Y[0] - Y[1]).sum())
    together, size = labels[0] == labels[1], np.log(np.square(X).mean())
    spread = np.square(theta - BOUNDS.mean(axis=1))
    joint = gap * apart, gap * together, theta[0] * np.log(np.square(Y).mean())
    return [labels.max(), np.bincount(labels).max(), together, gap, size, *theta, *spread, *joint]


def geweke_scores(true, assumed, n=5, draws=8000):
    """Compare independent joint draws with a chain that redraws the data (Geweke 2004)."""
    rng, forward, chained = np.random.default_rng(0), [], []
    for _ in range(draws // 2):
        X, labels, theta = draw_from_the_prior(n, true, rng)
        forward.append(summaries(draw_data(X, theta, rng), X, labels, theta))
    for seed in range(draws):
        Y = draw_data(X, theta, rng)
        chain = make_chain(Y, X, labels, theta, assumed, seed)
        core.advance_chains([chain], 2, False)
        X, labels, theta = chain.latents, chain.labels, chain.theta
        chained.append(summaries(Y, X, labels, theta))
    batches = np.reshape(chained, (40, draws // 40, -1)).mean(axis=1)
    variance = batches.var(axis=0, ddof=1) / 40 + np.var(forward, axis=0) / len(forward)
    return (batches.mean(axis=0) - np.mean(forward, axis=0)) / np.sqrt(variance + 1e-30)


@pytest.mark.parametrize("finite", [False, True])
def test_geweke_joint_distribution(finite):
    assert np.abs(geweke_scores(make_prior(2, finite), make_prior(2, finite))).max() < 3.5


def test_geweke_notices_a_prior_that_is_off_by_one_degree():
    wrong = ClusterPrior(2, 0.7, 4.0, 2.0, 1.3, False)
    assert np.abs(geweke_scores(make_prior(2), wrong)).max() > 6


def test_chains_may_not_share_a_workspace():
    X = np.random.default_rng(0).normal(size=(6, 2))
    chain = make_chain(X, X, np.zeros(6, int), KERNEL.theta, make_prior(2))
    with pytest.raises(ValueError, match="of its own"):
        core.advance_chains([chain, chain], 1, False)


@pytest.mark.parametrize("labels", [[0, 2, 2], [-1, 0, 1], [0, 1, 10**9], [0]])
def test_labels_with_holes_are_refused(labels):
    with pytest.raises(ValueError, match=r"numbered from 0|empty"):
        make_prior(2).native(np.array(labels))


@pytest.mark.parametrize("size", [1, 0.1, 0.01])  # Small patches are mostly passed over.
@pytest.mark.parametrize("m, q, d", [(3, 1, 1), (300, 2, 5), (21, 3, 2), (2000, 2, 2)])
def test_patch_densities_are_sums_of_gaussians_over_the_observed_entries(m, q, d, size):
    rng = np.random.default_rng(0)
    means, spans, labels = rng.normal(size=(m, d)), rng.normal(size=(m, q, d)), np.arange(m) % 3 - 1
    weights, variances = rng.dirichlet(np.ones(m)), size**2 * rng.uniform(0.1, 1, m)
    spans *= size
    patches = Patches(means, spans, labels, weights, means, spans, variances)
    Y = rng.normal(size=(19, d))  # A run of complete rows, of like gaps and of unlike ones.
    Y[0] *= 100
    Y[10:13, 0] = Y[13:][rng.random((6, d)) < 0.3] = np.nan
    alone = [patches.log_density(y[np.newaxis])[0] for y in Y]
    assert_allclose(alone, patches.log_density(Y), atol=1e-13)
    logs = reference.patch_log_densities(patches, Y)
    assert_allclose(patches.log_density(Y), logsumexp(logs, axis=1), rtol=1e-10, atol=1e-9)
    joint = np.transpose([logsumexp(logs[:, labels == k], axis=1) for k in (0, 1)])
    assert_allclose(patches.chances(Y, 2), softmax(joint, axis=1), atol=1e-9)
    assert_array_equal(patches._native.likeliest(Y), np.where(labels < 0, -np.inf, logs).argmax(1))


def test_coassignment_counts_pairs_and_outvotes_passing_splits():
    truth = np.repeat([0, 1], 10)
    draws = np.array([np.where(np.arange(20) // 4 == k, 2, truth ^ (k % 2)) for k in range(5)])
    together = Coassignment(draws)
    assert_allclose(together.matrix, (draws[:, :, np.newaxis] == draws[:, np.newaxis]).mean(axis=0))
    assert_array_equal(together.labels(), truth)
    assert together.labels(keep_count=True).max() == 2
