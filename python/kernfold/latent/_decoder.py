"""A fitted map from latents to data, and the ways back. All in the model's units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold._validation import Array, Cached
from kernfold.gp._posterior import Posterior
from kernfold.latent._mixture import LocalMixture
from kernfold.latent._rows import Indices, row_keys
from kernfold.latent._tuning import Filler, tuned_density, tuned_filler

_STARTS, _MOST_KEPT = 4, 2**25


@dataclass(eq=False)
class Decoder(Cached):
    """`posterior` gives data for latents. It was learned from `rows` (n, d), which may have NaNs,
    lie at `latents` (n, q), and occurred `counts` (n,) times. A sample of them will do.
    """

    posterior: Posterior
    latents: Array
    rows: Array
    counts: Array

    def decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        """Means, and standard deviations that broadcast to them or are empty."""
        mean, variance = self.posterior.predict(Z, with_std)
        return mean, np.sqrt(variance)[:, np.newaxis]

    def place(self, Y: Array) -> Array:
        """Latents for rows with or without NaNs. A training row gets its own."""
        known = self.recognise(Y)
        Z = np.where(known[:, np.newaxis] >= 0, self.latents[known], 0.0)
        new = (known < 0) & ~np.isnan(Y).all(axis=1)
        if new.any():
            Z[new] = self._placer.place(Y[new], _STARTS)
        return Z

    def fill(self, Y: Array, with_std: bool = True) -> tuple[Array, Array]:
        """Means and, if asked, standard deviations, shaped like Y, that hold where Y is NaN."""
        return self._filler(Y, self.recognise(Y), self.guess, with_std)

    def guess(self, Y: Array) -> Array:
        """Each row as decoded from its likeliest latent."""
        return self.decode(self.place(Y), False)[0]

    def without(self, rows: Indices) -> "Decoder":
        """The decoder as it would be, with the same latents, had it not seen these rows."""
        kept = np.delete(np.arange(len(self.rows)), rows)
        latents, outputs = self.latents[kept], self.posterior.outputs[kept]
        posterior = Posterior(self.posterior.kernel, latents, outputs)
        return Decoder(posterior, latents, outputs, self.counts[kept])

    @cached_property
    def density(self) -> LocalMixture:
        gapped = np.isnan(self.rows).any()  # Then the filler has the better guesses at the gaps.
        return tuned_density(self._filler.mixture if gapped else self._untuned, self.rows)

    @cached_property
    def _filler(self) -> Filler:
        return tuned_filler(self._untuned, self.rows, lambda rows: self.without(rows).guess)

    @cached_property
    def _untuned(self) -> LocalMixture:
        filled, gaps = self.rows, np.isnan(self.rows)
        if gaps.any():
            filled = np.where(gaps, self.decode(self.latents, False)[0], filled)
        return LocalMixture.around(self.latents, filled, self.counts).regrouped()

    def recognise(self, Y: Array) -> Indices:
        """Which training row each row is, or -1."""
        return np.array([self._known.get(key, -1) for key in row_keys(Y)])

    @cached_property
    def _placer(self) -> Any:
        return core.RowPlacer(self.posterior.native, self.latents)

    @cached_property
    def _known(self) -> dict[bytes, int]:
        return {key: i for i, key in enumerate(row_keys(self.rows))}


class GappedDecoder(Decoder):
    """For an exact model of rows with gaps, where `posterior` takes the gaps as filled.

    Filling each with its conditional mean leaves every predicted mean as it was. Variances would
    shrink, so they come from each column's observed rows alone.
    """

    def decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        mean, std = super().decode(Z, False)
        if with_std:
            std = np.empty(mean.shape)
            for columns, part in self._kept_parts or self._parts():
                std[:, columns] = np.sqrt(part.predict(Z, True)[1])[:, np.newaxis]
        return mean, std

    def _parts(self) -> Iterator[tuple[Indices, Posterior]]:
        return _by_pattern(self.posterior.kernel, self.latents, self.rows)

    @cached_property
    def _kept_parts(self) -> list[tuple[Indices, Posterior]]:
        """Empty if their factors would take too much memory, and must be made for each call."""
        parts = list(self._parts())
        return parts if sum(len(part.inputs) ** 2 / 2 for _, part in parts) <= _MOST_KEPT else []


def exact_decoder(kernel: Kernel, latents: Array, rows: Array, counts: Array) -> Decoder:
    """The decoder of the exact Gaussian process on all the rows."""
    gaps = np.isnan(rows)
    if not gaps.any():
        return Decoder(Posterior(kernel, latents, rows), latents, rows, counts)
    filled = rows.copy()
    for columns, part in _by_pattern(kernel, latents, rows):
        missing = gaps[:, columns[0]]
        filled[np.ix_(missing, columns)] = part.predict(latents[missing])[0]
    return GappedDecoder(Posterior(kernel, latents, filled), latents, rows, counts)


def _by_pattern(kernel: Kernel, latents: Array, rows: Array) -> Iterator[tuple[Indices, Posterior]]:
    """Each group of columns that are observed together, with the posterior given those rows."""
    patterns, which = np.unique(~np.isnan(rows.T), axis=0, return_inverse=True)
    for number, seen in enumerate(patterns):
        columns = np.flatnonzero(which == number)
        yield columns, Posterior(kernel, latents[seen], rows[np.ix_(seen, columns)])
