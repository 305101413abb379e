"""Rows that are frames of sequences: their lengths, their pace, and where a fit can start."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kernfold._validation import Array
from kernfold.latent._matching import Matcher
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts


def check_lengths(lengths: Any, n_rows: int) -> Indices:
    """None is one sequence."""
    sizes = np.atleast_1d([n_rows] if lengths is None else lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or not (sizes > 0).all():
        raise ValueError(f"lengths must be positive integers, one for each sequence; got {sizes}.")
    if (total := sum(sizes.tolist())) != n_rows:
        raise ValueError(f"lengths add up to {total}, but X has {n_rows} rows.")
    return sizes.astype(np.intp)


def split(rows: Any, lengths: Indices) -> list[Array]:
    return np.split(rows, np.cumsum(lengths)[:-1])


def split_observed(Y: Array, lengths: Indices) -> list[Array]:
    """The sequences, each of which must have a value."""
    for number, rows in enumerate(sequences := split(Y, lengths)):
        if np.isnan(rows).all():
            raise ValueError(f"Sequence {number} is all NaN, in every column that is not constant.")
    return sequences


def correlation_time(Y: Array, lengths: Indices) -> int:
    """Frames until the autocorrelation halves: about a sixth of the period of a cycle.

    It is measured against the first lag and not against no lag, so white noise does not count.
    """
    sums = np.zeros((2, lengths.max() + 1))
    for rows in split(Y, lengths):
        seen = ~np.isnan(rows)
        centre = np.nansum(rows, axis=0) / np.maximum(seen.sum(axis=0), 1)
        spectra = np.fft.rfft([np.where(seen, rows - centre, 0), seen], 2 * len(rows), axis=1)
        sums[:, : len(rows)] += np.fft.irfft(np.square(np.abs(spectra)).sum(axis=2))[:, : len(rows)]
    lags = np.flatnonzero(sums[1, 1:] > 0.5) + 1
    products = sums[0, lags] / sums[1, lags]
    if not len(lags) or products[0] < 0.1 * sums[0, 0] / sums[1, 0]:
        return 1
    return int(lags[np.argmax(np.r_[products[:-1] < products[0] / 2, True])])


def frame_times(lengths: Indices, pace: int) -> Array:
    """Times for the drift, with the sequences too far apart to share any."""
    return np.arange(lengths.sum()) / pace + 100 * np.repeat(np.arange(len(lengths)), lengths)


def starting_path(Y: Array, lengths: Indices, pace: int, q: int, init: Any, seed: Any) -> Array:
    """Lay out each frame by its smoothed values and velocities.

    Values alone do not tell a swing out from a swing back, and first-order dynamics must.
    """
    starts = Starts(_states(_filled(Y, lengths, pace, q), lengths, pace), q, seed)
    if not (isinstance(init, str) and init in ("auto", "pca")):
        # The prior is undefined where latent columns are collinear.
        return starts(init)[0] + 1e-3 * np.random.default_rng(0).standard_normal((len(Y), q))
    # Weak components stay small, so that the noise in them does not pass for structure.
    sizes = np.pad(starts.pca.std(axis=0), (0, q - starts.pca.shape[1]))
    return starts("pca")[0] * np.maximum(sizes / sizes.max(), 0.01)


def _states(Y: Array, lengths: Indices, pace: int) -> Array:
    parts = split(Y, lengths)
    values = np.vstack([gaussian_filter1d(p, pace / 4, axis=0, mode="nearest") for p in parts])
    slopes = [np.gradient(p, axis=0) if len(p) > 1 else 0 * p for p in parts]
    speeds = np.vstack([gaussian_filter1d(s, 3 * pace / 8, axis=0, mode="nearest") for s in slopes])
    swing = np.vstack([p - p.mean(axis=0) for p in parts]).std()
    states = np.hstack([values, speeds * (swing / (speeds.std() or 1))])
    return states - states.mean(axis=0)


def _runs(flags: Any) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return map(slice, edges[::2], edges[1::2])


def _filled(Y: Array, lengths: Indices, pace: int, q: int) -> Array:
    """Short gaps are bridged. A line across a long one would cut through the loop, so a lost
    channel comes from the others, and lost frames from matching frames elsewhere.
    """
    if not np.isnan(Y).any():
        return Y
    Y = Y.copy()
    for rows in split(Y, lengths):
        for column in rows.T:
            if (known := np.flatnonzero(~np.isnan(column))).size:
                line = np.interp(np.arange(len(column)), known, column[known])
                for gap in _runs(np.isnan(column)):
                    if gap.stop - gap.start <= pace:
                        column[gap] = line[gap]
    seen = ~np.isnan(Y).all(axis=1)
    Y[seen] = frames = Starts(Y[seen], q, None).filled
    pieces = np.array([run.stop - run.start for f in split(seen, lengths) for run in _runs(f)])
    matcher = Matcher(
        Starts(_states(frames, pieces, pace), q, None).pca,
        frames,
        pieces,
        np.ones(Y.shape[1]),
        pace,
    )
    for rows in split(Y, lengths):
        if (lost := np.isnan(rows[:, 0])).any():
            rows[lost] = frames[matcher.match(rows)[0][:, lost]].mean(axis=0)
    return Y
