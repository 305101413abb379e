"""How far to trust an adapted model over the plain one, judged with no target label."""

from typing import NamedTuple

import numpy as np

from kernfold._native import core
from kernfold._subspace import Indices
from kernfold._validation import Array

_MAX_SHARE = 0.6  # Of the adapted model in the blend. Its scores are the surer, so it leads.


class Scores(NamedTuple):
    """A model's weights, its scores for the unlabelled rows, and those in the rehearsal."""

    coef: Array
    unknown: Array
    hidden: Array


def blend(adapted: Scores, plain: Scores, labels: Indices, trust: float) -> list[Array]:
    """Rescale both models' weights, so that the softmax of the summed scores is a probability."""
    shares = (_MAX_SHARE * trust, adapted), (1 - _MAX_SHARE * trust, plain)
    hidden = sum(share * _unit(model.hidden) for share, model in shares)
    sharpness = core.fit_sharpness(hidden, labels) if len(labels) else 2.0
    if len(plain.unknown) == 0:
        return [sharpness * share / core.spread(m.hidden) * m.coef for share, m in shares]
    # The source cannot show what the shift costs. How often the two models agree does.
    agreed = core.fit_sharpness(_unit(adapted.unknown), plain.unknown.argmax(axis=1))
    sharpness *= min(1, agreed / sharpness) ** (0.8 * trust)
    return [sharpness * share / core.spread(m.unknown) * m.coef for share, m in shares]


def rehearsal_trust(adapted: Array, plain: Array, labels: Indices) -> float:
    """From 1 down to 0, as adaptation does worse on source rows whose labels both were denied.

    This catches data whose clusters or main axes do not follow the classes. Only a loss beyond two
    standard errors counts, as a share of what the plain model gains over naming the largest class.
    """
    if len(labels) == 0:
        return 1.0
    plain_right = plain.argmax(axis=1) == labels
    losses = plain_right.astype(float) - (adapted.argmax(axis=1) == labels)
    loss = losses.mean() - 2 * losses.std() / np.sqrt(len(labels))
    skill = plain_right.mean() - np.bincount(labels).max() / len(labels)
    return float(np.interp(loss / max(skill, 0.05), [0, 0.15], [1, 0]))


def reverse_trust(adapted_skill: float, plain_skill: float, n_classes: int) -> float:
    """From 1 down to 0, as the adapted guesses teach less about the source than the plain ones.

    This catches guesses that have drifted to some split that only the target has. The plain guesses
    come straight from the source's labels, so even good ones teach somewhat less; and the more
    classes there are, the more of them can change places in a run that still gains overall.
    """
    if plain_skill <= 0:
        return 1.0
    limits = [0.2 + 1.3 / n_classes, 0.5 + 0.9 / n_classes]
    return float(np.interp(adapted_skill / plain_skill, limits, [0, 1]))


def _unit(scores: Array) -> Array:
    return scores / core.spread(scores)
