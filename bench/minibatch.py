"""A fit of 100,000 rows, beside GPyTorch's Bayesian GPLVM run until it fills gaps as well.

GPyTorch's model is that of its tutorial, with a PCA start, but its columns share their inducing
points, which makes it faster. It stops at our error, or at `PATIENCE` times our time. Both
run on one thread and count processor time, since its steps on two threads vary widely in length.
"""

from time import process_time

import numpy as np
from harness import compare, show
from manifolds import held_out_error, manifold
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

from kernfold import BayesianGPLVM

PATIENCE, CHECKS = 11, 3
Q, INDUCING, BATCH, RATE = 10, 50, 1000, 0.03


def gpytorch_model(X):
    import gpytorch
    import torch
    from gpytorch.models.gplvm import BayesianGPLVM, VariationalLatentVariable

    n, d = X.shape
    start = torch.tensor(PCA(Q).fit_transform(X) / np.sqrt(X.var(axis=0).sum() / Q)).float()

    class Model(BayesianGPLVM):
        def __init__(self):
            values = gpytorch.variational.CholeskyVariationalDistribution(
                INDUCING, batch_shape=torch.Size([d])
            )
            strategy = gpytorch.variational.VariationalStrategy(self, start[:INDUCING], values)
            prior = gpytorch.priors.NormalPrior(torch.zeros(n, Q), torch.ones(n, Q))
            latents = VariationalLatentVariable(n, d, Q, torch.nn.Parameter(start.clone()), prior)
            latents.q_log_sigma.data.fill_(-3.0)
            super().__init__(latents, strategy)
            self.covariance = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(Q))
            self.covariance.base_kernel.lengthscale = 3.0

        def forward(self, x):
            zeros = x.new_zeros(x.shape[:-1])
            return gpytorch.distributions.MultivariateNormal(zeros, self.covariance(x))

    likelihood = gpytorch.likelihoods.GaussianLikelihood(batch_shape=torch.Size([d]))
    likelihood.noise = 0.01
    return Model(), likelihood


def gpytorch_fill(model, likelihood, gapped):
    """Decodes each row's likeliest latent, found by Gauss-Newton from the nearest training one."""
    strategy = model.variational_strategy
    Z = strategy.inducing_points.detach().double().numpy()
    rates = model.covariance.base_kernel.lengthscale.detach().double().numpy() ** -2
    amplitude, noise = model.covariance.outputscale.item(), likelihood.noise.mean().item()

    def covariance(x):
        return amplitude * np.exp(-0.5 * (rates * (x[:, None] - Z) ** 2).sum(axis=2))

    L = np.linalg.cholesky(covariance(Z) + strategy.jitter_val * np.eye(len(Z)))
    weights = np.linalg.solve(L.T, strategy.variational_distribution.mean.detach().numpy().T)
    seen, Y = ~np.isnan(gapped), np.nan_to_num(gapped)
    anchors = model.X.q_mu[:4000].detach().double().numpy()
    decoded = covariance(anchors) @ weights
    x = anchors[(seen @ decoded.T**2 - 2 * Y @ decoded.T).argmin(axis=1)]
    for _ in range(20):
        k = covariance(x)
        J = (k[..., None] * rates * (Z - x[:, None])).transpose(0, 2, 1) @ weights * seen[:, None]
        pull = J @ (Y - k @ weights)[..., None] - noise * x[..., None]
        x = x + 0.5 * np.linalg.solve(J @ J.transpose(0, 2, 1) + noise * np.eye(Q), pull)[..., 0]
    return covariance(x) @ weights


def train_gpytorch(X, budget, goal):
    """The seconds spent training, and the least error reached."""
    import gpytorch
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Tiny float32 numbers would slow it down several times.
    centre = X.mean(axis=0)
    model, likelihood = gpytorch_model(X - centre)
    bound = gpytorch.mlls.VariationalELBO(likelihood, model, num_data=len(X))
    optimizer = torch.optim.Adam(bound.parameters(), lr=RATE)
    Y, spent, steps, errors = torch.tensor(X - centre).float(), 0.0, 0, [np.inf]
    while spent < budget and min(errors) > goal:
        start = process_time()
        while process_time() - start < budget / CHECKS:
            optimizer.param_groups[0]["lr"] = RATE * max(
                0.02, 1 - (spent + process_time() - start) / budget
            )
            rows = torch.randint(len(X), (BATCH,))
            optimizer.zero_grad()
            (-bound(model(model.sample_latent_variable()[rows]), Y[rows].T).sum()).backward()
            optimizer.step()
            steps += 1
        spent += process_time() - start
        errors.append(
            held_out_error(lambda G: gpytorch_fill(model, likelihood, G - centre) + centre)
        )
        print(f"  GPyTorch after {show(spent)} and {steps} steps: {errors[-1]:.2f}x the noise")
    return spent, min(errors)


if __name__ == "__main__":
    X, model = manifold(100_000), BayesianGPLVM(random_state=0)
    start = process_time()
    with threadpool_limits(1):
        model.fit(X)
    ours = process_time() - start
    goal = held_out_error(lambda gapped: model.inverse_transform(model.transform(gapped)))
    print(f"kernfold after {show(ours)}: {goal:.2f}x the noise")
    with threadpool_limits(1):
        theirs, error = train_gpytorch(X, PATIENCE * ours, goal)
    peer = "GPyTorch" if error <= goal else "GPyTorch, stopped short of that error,"
    compare("fit of 100,000 rows", ours, peer, theirs, 10)
