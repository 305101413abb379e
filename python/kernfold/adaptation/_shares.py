"""Allow for a target whose classes come in other shares than the source's, or are missing."""

from dataclasses import dataclass

import numpy as np

from kernfold._native import core
from kernfold._subspace import Indices, Rows, reciprocal
from kernfold._validation import Array
from kernfold.adaptation._domains import Domains
from kernfold.adaptation._scaler import DomainScaler


@dataclass(frozen=True, eq=False)
class ChangedShares:
    """Such a target has other column means for that reason alone, so standardising misplaces it."""

    shares: Array
    source_labels: Indices

    @property
    def biases(self) -> Array:
        """What Bayes' rule adds to the source's log odds; tempered, as the shares are estimates."""
        before = np.bincount(self.source_labels) / len(self.source_labels)
        return np.log(self.shares / before + 0.1)

    def correct(self, scaler: DomainScaler, domains: Domains) -> None:
        """Give the one target the moments that the source would have with these class shares."""
        source = scaler._apply(domains.rows.take(domains.source), domains.names[domains.source])
        mean, deviation = core.reweighted_moments(source, self.source_labels, self.shares)
        is_target = scaler.domains_[:, None] < 0
        scaler.scale_ = np.where(is_target, scaler.scale_ / deviation, scaler.scale_)
        scaler.mean_ = scaler.mean_ - is_target * mean * scaler.scale_


def allow_for_shares(
    scaler: DomainScaler | None, rows: Rows, domains: Domains, labels: Indices, directions: Array
) -> ChangedShares | None:
    """Correct the scaler, which made `rows`, if other class shares clearly explain the shift.

    `directions` (n_features, any) must span those along which the source's classes differ.
    """
    if scaler is None or np.count_nonzero(scaler.domains_ < 0) != 1:
        return None
    source, target, known = (
        rows.take(domains.source),
        rows.take(domains.target),
        labels[domains.source],
    )
    shares = core.changed_shares(
        source, known, known.max() + 1, target, directions, *_offset(scaler)
    )
    if shares is None:
        return None
    change = ChangedShares(shares, known)
    change.correct(scaler, domains)
    return change


def _offset(scaler: DomainScaler) -> tuple[Array, Array]:
    """The target's mean less the one source's, and the source's deviation, in common units."""
    if len(scaler.domains_) > 2:
        return np.empty(0), np.empty(0)
    shares = scaler.n_samples_seen_[:, None] / scaler.n_samples_seen_.sum()
    pooled = np.hypot(*np.sqrt(shares) * scaler.scale_)
    target, source = scaler.mean_ * reciprocal(pooled)
    return target - source, scaler.scale_[1] * reciprocal(pooled)
