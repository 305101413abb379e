"""Choose a latent model's density by how well it predicts training rows that it does not see."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from kernfold._validation import Array
from kernfold.latent._mixture import MOST_NEIGHBOURS, LocalMixture
from kernfold.latent._rows import Indices

Guess = Callable[[Array], Array]

_CHOICES: dict[str, Sequence[float]] = {
    "n_neighbours": (8, 16, 32, MOST_NEIGHBOURS),
    "pooling": (0.005, 0.03, 0.15, 0.5, 1.5, 4.0),
    "ridge": (1e-4, 0.003, 0.03, 0.2, 1.0),
    "spread": (0.1, 0.2, 0.4, 0.7),  # More would give samples a larger variance than the data's.
    "locality": (0.0, 0.9),
}
# Fewer neighbours need more pooling, so a search in one setting at a time needs several starts.
_FILLING_STARTS = ((8, 4.0, 0.4), (16, 1.5, 0.7), (32, 1.5, 0.7))
_DENSITY_STARTS = ((8, 0.5, 0.7), (16, 0.5, 0.4), (32, 0.15, 0.7))
_FOLDS, _HIDDEN_SHARE, _COVERAGE = 3, 0.3, 0.9
_TRIAL_ENTRIES, _FEWEST_TRIALS, _MOST_TRIALS = 12_000, 24, 900
_TRUST = 4.0  # How many of the mixture's standard deviations the decoded guess may pull it.


class Filler(NamedTuple):
    """The mixture's conditional, drawn towards the decoded guess as far as that helps."""

    mixture: LocalMixture
    pull: float
    widening: float

    def __call__(
        self, Y: Array, left_out: Indices, guess: Guess, with_std: bool
    ) -> tuple[Array, Array]:
        mean, std = self.mixture.fill(Y, left_out, with_std or self.pull > 0)
        if self.pull > 0:
            mean += self.pull * _towards(guess(Y), mean, std)
        if with_std:
            std *= np.where(np.isnan(Y).all(axis=1, keepdims=True), 1.0, self.widening)
        return mean, std


def tuned_density(mixture: LocalMixture, rows: Array) -> LocalMixture:
    """The mixture under which the held-out `rows`, which may have NaNs, are likeliest."""
    folds = _folds(rows, _FOLDS * 80)

    def loss(mixture: LocalMixture) -> Array:
        return -np.concatenate([mixture.but(unpooled=f).log_density(rows[f], f) for f in folds])

    return _climb(mixture, loss, _DENSITY_STARTS, ["ridge", "locality", *_CHOICES])


def tuned_filler(
    mixture: LocalMixture, rows: Array, guess_without: Callable[[Indices], Guess]
) -> Filler:
    """The filler with the least error on hidden entries, and intervals that cover them."""
    rng = np.random.default_rng(0)
    folds = _folds(rows, _MOST_TRIALS)
    repeats = max(1, min(_count_trials(rows, _MOST_TRIALS) // sum(map(len, folds)), 8))
    folds = [np.tile(fold, repeats) for fold in folds]
    trials = [np.where(rng.random(rows[f].shape) < _HIDDEN_SHARE, np.nan, rows[f]) for f in folds]
    truth = rows[np.concatenate(folds)]
    hidden = np.isnan(np.concatenate(trials)) & ~np.isnan(truth)
    if not hidden.any():
        return Filler(mixture, 0.0, 1.0)

    owners, truth = np.concatenate(folds)[hidden.nonzero()[0]], truth[hidden]

    def predict(mixture: LocalMixture, with_std: bool) -> list[Array]:
        pairs = zip(folds, trials, strict=True)
        parts = [mixture.but(unpooled=f).fill(Y, f, with_std)[: 1 + with_std] for f, Y in pairs]
        return [moment[hidden] for moment in np.concatenate(parts, axis=1)]

    def loss(mixture: LocalMixture) -> Any:
        return np.bincount(owners, (predict(mixture, False)[0] - truth) ** 2)

    mixture = _climb(
        mixture.refilled(rows), loss, _FILLING_STARTS, ["n_neighbours", "pooling", "ridge"]
    )
    mean, std = predict(mixture, True)
    error, step, pull, done = truth - mean, np.zeros(len(mean)), 0.0, 0
    for number, (guesses, asked) in enumerate(_guesses(folds, trials, guess_without)):
        new = guesses[hidden[asked]]
        now, done = slice(done, done + len(new)), done + len(new)
        step[now] = _towards(new, mean[now], std[now])
        if (pull := _best_pull(error[:done], step[:done], 0.75 if number else 0.85)) == 0:
            break
    scores = np.abs(error - pull * step) / np.maximum(std, 1e-150)
    return Filler(mixture, pull, float(np.quantile(scores, _COVERAGE) / ndtri((1 + _COVERAGE) / 2)))


def _guesses(
    folds: list[Indices], trials: list[Array], guess_without: Callable[[Indices], Guess]
) -> Iterator[tuple[Array, slice]]:
    """Decoded trials, and which they are. Placing is dear, so the first part is a small one."""
    done = 0
    for fold, Y in zip(folds, trials, strict=True):
        guess = guess_without(fold)
        for part in np.split(Y, [len(Y) // 5] if done == 0 and len(Y) > 100 else []):
            yield guess(part), slice(done, done := done + len(part))


def _best_pull(error: Array, step: Array, enough: float) -> float:
    """0 unless it leaves less than `enough` of the squared error, and in full only under half.

    Latents were fitted with the hidden entries, which flatters them: in eight dimensions, a gain
    of a quarter on the training digits is a loss on new ones.
    """
    pull = float(np.clip(np.sum(error * step) / (np.sum(step**2) + 1e-300), 0, 1))
    left = np.sum((error - pull * step) ** 2) / (np.sum(error**2) + 1e-300)
    return pull * float(min(1, (0.9 - left) / 0.4)) if left < enough else 0.0


def _towards(guess: Array, mean: Array, std: Array) -> Array:
    return np.clip(guess - mean, -_TRUST * std, _TRUST * std)


def _count_trials(rows: Array, most: int) -> int:
    return min(max(_TRIAL_ENTRIES // rows.shape[1], _FEWEST_TRIALS), most)


def _folds(rows: Array, most: int) -> list[Indices]:
    chosen = np.random.default_rng(0).permutation(len(rows))[: _count_trials(rows, most)]
    return np.array_split(chosen, min(_FOLDS, len(chosen)))


def _climb(
    mixture: LocalMixture,
    loss: Callable[[LocalMixture], Array],
    starts: Sequence[tuple[int, float, float]],
    names: list[str],
) -> LocalMixture:
    """From the best start, move each setting while the rows' losses fall by more than noise."""
    trials = (mixture.but(n_neighbours=k, pooling=b, spread=a) for k, b, a in starts)
    mixture, least = min(((trial, loss(trial)) for trial in trials), key=lambda pair: pair[1].sum())
    for name in names:
        choices = _CHOICES[name]
        start = choices.index(getattr(mixture, name))
        for onward in (choices[start + 1 :], choices[:start][::-1]):
            for choice in onward:
                losses = loss(trial := mixture.but(**{name: choice}))
                gains = least - losses
                if not gains.mean() > gains.std() / np.sqrt(len(gains)):
                    break
                mixture, least = trial, losses
            if getattr(mixture, name) != choices[start]:
                break
    return mixture
