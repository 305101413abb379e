"""Find the training rows with gaps that a start has put on the wrong fold of the data.

A descent cannot carry such a row across the layout, and the function bends to meet it. So it shows
only under a function that was learned without it.
"""

from typing import NamedTuple

import numpy as np

from kernfold._validation import Array
from kernfold.latent._decoder import Decoder

ROUNDS = 3  # Moving one row can expose another.
_FOLDS, _FEWEST_ROWS = 4, 20
_LEAST_GAIN, _LEAST_JUMP = 2.0, 6.0  # In nats, and in deviations of some decoded entry.


class _Guess(NamedTuple):
    mean: Array
    std: Array
    loss: Array

    @classmethod
    def of(cls, decoder: Decoder, Z: Array, Y: Array) -> "_Guess":
        mean, std = decoder.decode(Z, True)
        misfits = np.nansum(((Y - mean) / std) ** 2 + 2 * np.log(std), axis=1)
        return cls(mean, std, (misfits + np.square(Z).sum(axis=1)) / 2)


def reseated(decoder: Decoder) -> Array | None:
    """The decoder's latents with those rows moved to their likeliest, or None if there are none."""
    rows, latents = decoder.rows, decoder.latents.copy()
    gapped = np.random.default_rng(0).permutation(np.flatnonzero(np.isnan(rows).any(axis=1)))
    if len(gapped) == 0 or len(rows) < _FEWEST_ROWS:
        return None
    for fold in np.array_split(gapped, min(_FOLDS, len(gapped))):
        others, Y = decoder.without(fold), rows[fold]
        placed = others.place(Y)
        before, after = (_Guess.of(others, Z, Y) for Z in (latents[fold], placed))
        far = (np.abs(after.mean - before.mean) > _LEAST_JUMP * after.std).any(axis=1)
        moved = far & (before.loss - after.loss > _LEAST_GAIN)
        latents[fold[moved]] = placed[moved]
    return latents if (latents != decoder.latents).any() else None
