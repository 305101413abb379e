"""Plain NumPy for the calls of a fitted first-order GPDM with the default kernels."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

FAST = {"check_finite": False}


def matern(A, B, length):
    """The covariances, and their derivatives by half the squared distance, negated."""
    r = np.sqrt(3) / length * cdist(A, B)
    decay = np.exp(-r)
    return (1 + r) * decay, 3 / length**2 * decay


def rbf(A, B, length):
    k = np.exp(cdist(A, B, "sqeuclidean") * (-0.5 / length**2))
    return k, k / length**2


class Process:
    def __init__(self, posterior, profile, length, amplitude=1.0):
        self.inputs, self.amplitude = posterior.inputs, amplitude
        self.profile = lambda X: profile(X, self.inputs, length)
        self.inverse = np.linalg.inv(posterior.kernel(self.inputs))
        self.weights = self.inverse @ posterior.outputs
        self.prior = posterior.kernel.diag(self.inputs[:1])[0]

    def mean(self, X):
        return self.amplitude * (self.profile(X)[0] @ self.weights)

    def predict(self, X):
        """Means, variances, and the function from gradients by those to the gradient by X."""
        k, slopes = (self.amplitude * part for part in self.profile(X))
        solved = k @ self.inverse

        def pull_back(d_mean, d_variance):
            H = (d_mean @ self.weights.T - 2 * d_variance[:, np.newaxis] * solved) * slopes
            return H @ self.inputs - H.sum(axis=1)[:, np.newaxis] * X

        return k @ self.weights, self.prior - (k * solved).sum(axis=1), pull_back


class Sequences:
    """All in the model's units. What depends on the model alone is taken from it."""

    def __init__(self, model):
        self.model, own = model._dynamics, model.dynamics_kernel_.k1
        length = model.kernel_.k1.length_scale
        self.decoder = Process(self.model.decoder.posterior, matern, length)
        self.dynamics = Process(
            self.model._posterior, rbf, own.k2.length_scale, own.k1.constant_value
        )
        self.origins, self.strides = model.embedding_[:-1], np.diff(model.embedding_, axis=0)
        self.squares = (self.strides**2).sum(axis=1) * self.model._guides[:-1]
        self.reach = self.squares.sum() / self.model._guides.sum()
        self.moves = self.model._matcher._moves
        self.sources = self.moves.T.toarray() + 1e-9
        self.rng = np.random.default_rng(0)

    def match(self, Y):
        matcher, seen = self.model._matcher, ~np.isnan(Y)
        counts, offset = np.maximum(seen.sum(axis=0), 1), 0
        errors = matcher._pooled(np.nansum(Y**2, axis=0) / counts, seen)
        for _ in range(3):
            weights, shifted = seen / errors, np.where(seen, Y - offset, 0)
            costs = weights @ matcher.rows.T**2 - 2 * (weights * shifted) @ matcher.rows.T
            misses = seen * (shifted - matcher.rows[costs.argmin(axis=1)])
            fresh = matcher._pooled((misses**2).sum(axis=0) / counts, seen)
            paths, errors = self.draw_paths(costs / (fresh / errors).sum()), fresh
            offset = 0.7 * np.nansum(Y - matcher.rows[paths].mean(axis=0), axis=0) / counts
        return paths, errors

    def draw_paths(self, costs):
        beliefs, inflow = np.exp(np.maximum(costs.min(axis=1)[:, np.newaxis] - costs, -200)), 1
        for belief in beliefs:
            belief *= inflow
            belief /= belief.sum()
            inflow = self.moves.T @ belief + 1e-9
        paths, onward = np.empty((8, len(costs)), dtype=int), np.ones((8, 1))
        for t in reversed(range(len(costs))):
            sums = np.cumsum(onward * beliefs[t], axis=1)
            paths[:, t] = (sums < sums[:, -1:] * self.rng.random((8, 1))).sum(axis=1)
            onward = self.sources[paths[:, t]]
        return paths

    def path_loss(self, Y, errors):
        frames = ~np.isnan(Y).all(axis=1)
        seen, rows = ~np.isnan(Y[frames]), np.nan_to_num(Y[frames])
        counts, slack, q = seen.sum(axis=1), 3 * np.median(errors), self.origins.shape[1]
        jitter, weight = 0.2 * np.mean(self.model._posterior.outputs**2), max(Y.shape[1] / q, 15)

        def loss(point):
            X = point.reshape(-1, q)
            mean, variance, pull_back = self.decoder.predict(X[frames])
            c, dX = 1 + variance / slack, np.zeros(X.shape)
            trust = seen / c[:, np.newaxis]
            offsets = (trust * (mean - rows)).sum(axis=0) / (trust.sum(axis=0) + 1)
            d_mean = trust * (residuals := mean - rows - offsets) / errors
            misfits = (d_mean * residuals).sum(axis=1)
            value = (misfits + counts * np.log(c)).sum() + offsets**2 @ (1 / errors) + X[0] @ X[0]
            dX[frames] = pull_back(d_mean, (counts - misfits) / (2 * slack * c))
            dX[0] += X[0]
            mean, variance, pull_back = self.dynamics.predict(X[:-1])
            c, residuals = variance + jitter, np.diff(X, axis=0) - mean
            misfits, d_steps = (residuals**2).sum(axis=1) / c, residuals / c[:, np.newaxis]
            dX[1:] += weight * d_steps
            dX[:-1] += weight * (pull_back(-d_steps, (q - misfits) / (2 * c)) - d_steps)
            return (value + weight * (misfits + q * np.log(c)).sum()) / 2, dX.ravel()

        return loss

    def follow(self, Y):
        """With the model's own stopping rule."""
        frames, errors = self.match(Y)
        loss, found = self.path_loss(Y, errors), []
        values = []

        def stop(intermediate_result):
            values.append(intermediate_result.fun)
            if values[-6] - values[-1] <= 0.01 * len(Y):
                raise StopIteration

        options = {"method": "L-BFGS-B", "options": {"maxiter": 40}, "callback": stop}
        for path in self.model.latents[frames]:
            values[:] = [np.inf] * 5
            found.append(minimize(loss, path.ravel(), jac=True, **options))
        return np.array([one.x.reshape(len(Y), -1) for one in sorted(found, key=lambda r: r.fun)])

    def departure(self, frame, means, Y):
        """The function from frames and their predictions to residuals' means and variances.

        For a Y whose frames are each whole or wholly lost.
        """
        frames, usual = np.flatnonzero(~np.isnan(Y[:, 0])), self.model._held_out
        frames = np.sort(frames[np.argsort(np.abs(frames - frame), kind="stable")[:200]])
        poses, residuals = means[frames[0] : frames[-1] + 1], (Y - means)[frames]
        centre, n = poses.mean(axis=0), len(frames)
        axes = np.linalg.svd(poses - centre, full_matrices=False)[2][:4].T
        axes = axes / (np.sqrt(poses.var(axis=0).sum()) or np.inf)

        def parts(times, poses):
            style = matern((poses - centre) @ axes, (means[frames] - centre) @ axes, 2)[0] + 0.5
            return style, np.exp(-np.abs(times[:, np.newaxis] - frames) / self.model.pace)

        pose, drift = parts(frames, means[frames])

        def fit(style, white):
            factor = cho_factor(style * pose + drift + white * np.eye(n))
            weights = cho_solve(factor, residuals)
            scales = ((weights * residuals).sum(axis=0) + usual.min()) / n
            loss = len(scales) * np.log(factor[0].diagonal()).sum() + n / 2 * np.log(scales).sum()
            return loss, factor, weights, np.maximum(scales, usual / (1 + white))

        white = min((0.02, 0.3, 5, 100), key=lambda white: fit(1, white)[0])
        style = min((0.3, 1, 3, 10, 30), key=lambda style: fit(style, white)[0])
        _, factor, weights, scales = fit(style, white)

        def at(times, poses, with_variance):
            pose, drift = parts(times, poses)
            k = style * pose + drift
            explained = (k.T * cho_solve(factor, k.T)).sum(axis=0) if with_variance else 0
            return k @ weights, np.outer(1.5 * style + 1 + white - explained, scales)

        return at

    def mend(self, Y):
        poses = np.array([self.decoder.mean(path) for path in self.follow(Y)])
        means, lost = poses.mean(axis=0), np.flatnonzero(np.isnan(Y[:, 0]))
        filled = Y.copy()
        for block in np.split(lost, np.flatnonzero(np.diff(lost // 100)) + 1):
            shifts = self.departure(block.mean(), means, Y)(block, means[block], False)[0]
            filled[block] = means[block] + shifts
        return filled

    def steer(self, x, step, pull):
        apart = x - self.origins
        if (piled := (apart**2).sum(axis=1) < 0.02 * self.squares).sum() >= 3:
            return (self.strides - apart)[piled].mean(axis=0)
        along, shares = (apart * self.strides).sum(axis=1), np.full(len(apart), -1.0)
        np.divide(along, self.squares, out=shares, where=self.squares > 0)
        passing = (self.squares > 0) & (shares <= 1)
        passing &= (shares >= 0) | np.concatenate([[False], shares[:-1] > 1])
        if not passing.any():
            return step
        strides = self.strides[passing]
        ways = np.maximum(shares[passing], 0)[:, np.newaxis] * strides - apart[passing]
        best = ((ways**2).sum(axis=1) + 4 * self.reach * (strides @ step <= 0)).argmin()
        lost = 1 - self.reach / (ways[best] @ ways[best] + self.reach)
        return step + lost * (strides[best] - step) + pull * (1 - lost) ** 0.25 * ways[best]

    def mean_path(self, x, n_steps, pull=0.3):
        path = []
        for _ in range(n_steps):
            path.append(x := x + self.steer(x, self.dynamics.mean(x[np.newaxis])[0], pull))
        return np.array(path)

    def draw_path(self, x, n_steps, pull=0.3):
        """Each step is drawn given the path's earlier ones, of which 1,000 are kept."""
        process, size, path = self.dynamics, min(n_steps, 1000), [x]
        crosses, factor = np.empty((size, len(process.inputs))), np.zeros((size, size))
        shocks, inputs = self.rng.standard_normal((n_steps, len(x))), np.empty((size, len(x)))
        length = self.model.kernel.k1.k2.length_scale
        for t in range(n_steps):
            m, k = min(t, size), process.amplitude * process.profile(x[np.newaxis])[0][0]
            solved = process.inverse @ k
            cross = process.amplitude * rbf(x[np.newaxis], inputs[:m], length)[0][0]
            row = solve_triangular(factor[:m, :m], cross - crosses[:m] @ solved, lower=True, **FAST)
            spread = np.sqrt(max(process.prior - k @ solved - row @ row, 1e-12))
            if t < size:
                inputs[t], crosses[t], factor[t, :t], factor[t, t] = x, k, row, spread
            x = x + self.steer(x, k @ process.weights, pull) + row @ shocks[:m] + spread * shocks[t]
            path.append(x)
        return np.array(path[1:])

    @cached_property
    def last_departure(self):
        Y, path = self.model.last
        return self.departure(len(Y), self.decoder.mean(path), Y)

    def forecast(self, n_steps, n_draws=0):
        """The mean continuation of the last training sequence, and its variances if drawn."""
        (Y, path), at = self.model.last, self.last_departure
        times = len(Y) + np.arange(n_steps)
        poses = self.decoder.mean(self.mean_path(path[-1], n_steps))
        mean, variance = poses + at(times, poses, False)[0], 0
        for _ in range(n_draws):
            poses = self.decoder.mean(self.draw_path(path[-1], n_steps))
            shifts, doubts = at(times, poses, True)
            variance += ((poses + shifts - mean) ** 2 + doubts) / n_draws
        return mean, variance
