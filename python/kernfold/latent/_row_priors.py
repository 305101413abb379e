"""Gaussian priors on the latents that differ from row to row, as for known times or positions."""

from typing import Any, NamedTuple

import numpy as np

from kernfold._blocks import is_dask
from kernfold._validation import Array
from kernfold.latent._table import Block


def check_priors(mean: Any, variance: Any, n_rows: int, q: int) -> dict[str, Any]:
    """A user's priors as two matrices (n_rows, k) with k <= q, for a table; or nothing."""
    if mean is None and variance is None:
        return {}
    mean = np.zeros(q) if mean is None else mean
    checked: dict[str, Any] = {}
    for name, given in {"prior_mean": mean, "prior_variance": variance}.items():
        given = 1.0 if given is None else given
        values: Any = given if is_dask(given) else np.asarray(given)
        width = checked["prior_mean"].shape[1] if checked else q
        if values.shape == (n_rows,) and n_rows != width:
            values = values[:, np.newaxis]
        if not checked and values.ndim == 2 and 0 < values.shape[1] < q:
            width = values.shape[1]
        if values.dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold real numbers; got dtype {values.dtype}.")
        try:
            checked[name] = np.broadcast_to(values, (n_rows, width))
        except ValueError:
            raise ValueError(
                f"{name} has shape {np.shape(given)}, which does not fit {n_rows} rows of {width} "
                "latent dimensions."
            ) from None
    return checked


class Priors(NamedTuple):
    """Arrays of shape (n_rows, q), or (1, q) if the rows share them."""

    mean: Array
    variance: Array

    @classmethod
    def standard(cls, q: int) -> "Priors":
        return cls(np.zeros((1, q)), np.ones((1, q)))

    def for_block(self, block: Block) -> "Priors":
        """The block's own priors, with these shared ones for the dimensions that it leaves out."""
        if "prior_mean" not in block:
            return self
        if block["prior_variance"].min() <= 0:
            raise ValueError("prior_variance must be positive. For a known value, make it tiny.")
        n, k = block["prior_mean"].shape
        mean, variance = np.repeat(self, n, axis=1)
        mean[:, :k], variance[:, :k] = block["prior_mean"], block["prior_variance"]
        return Priors(mean, variance)

    def rows(self, rows: Any) -> "Priors":
        return Priors(self.mean[rows], self.variance[rows]) if len(self.mean) > 1 else self

    def columns(self, columns: Any) -> "Priors":
        return Priors(*(np.ascontiguousarray(part[:, columns]) for part in self))

    def pooled(self) -> "Priors":
        """The one Gaussian that has the mean and variance of all the rows' together."""
        variance = self.mean.var(axis=0) + self.variance.mean(axis=0)
        return Priors(self.mean.mean(axis=0)[np.newaxis], variance[np.newaxis])

    def start(self, layout: Array, spreads: Array) -> tuple[Array, Array, Array]:
        """Latents, their variances, and each dimension's importance, from a standardised layout.

        Its columns, whose importance is `spreads`, go in order to the dimensions whose priors say
        little. The others start at their prior, or for a row with a vague one at what the layout
        predicts from the other rows.
        """
        pooled = self.pooled()
        known = self.mean.var(axis=0) > 0.05 * pooled.variance[0]
        order = np.argsort(np.argsort(known, kind="stable"))
        guess = pooled.mean + np.sqrt(pooled.variance) * layout[:, order]
        terms = np.c_[np.ones(len(layout)), layout]
        for q in np.flatnonzero(known):
            weights = 1 / np.sqrt(self.variance[:, q] + 0.01 * pooled.variance[0, q])
            fit = np.linalg.lstsq(terms * weights[:, np.newaxis], self.mean[:, q] * weights)[0]
            guess[:, q] = terms @ fit
        variance = 1 / (1 / self.variance + 9 / pooled.variance)
        mean = np.where(known, guess + variance / self.variance * (self.mean - guess), guess)
        return mean, np.broadcast_to(variance, mean.shape), np.where(known, 2.0, spreads[order])
