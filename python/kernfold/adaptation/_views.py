"""Scalings that the classifiers use besides `DomainScaler`'s, with the same `_apply` method."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._subspace import (
    Indices,
    Rows,
    as_rows,
    column_statistics,
    reciprocal,
    room_for,
    standardized,
)
from kernfold._validation import Array
from kernfold.adaptation._domains import Domains
from kernfold.adaptation._ridge import softness
from kernfold.adaptation._scaler import DomainScaler
from kernfold.adaptation._shares import ChangedShares

_MIN_COUNT_COLUMNS = 32  # Among fewer, a row's total is information and not a nuisance.
_MIN_TIES = 0.05
_VARIANCE_FLOOR = 0.3  # Of the mean variance. It keeps rare words from being blown up.


@dataclass(frozen=True, eq=False)
class CommonScaler:
    """One shift and one unit for all domains and columns, which keeps the data's geometry."""

    mean: Array
    scale: Array

    @classmethod
    def learn(cls, domains: Domains) -> Self:
        mean, deviation, _, _ = column_statistics(domains.rows, np.zeros_like(domains.names))
        unit = np.hypot.reduce(deviation[0]) / np.sqrt(deviation.size)
        return cls(mean, np.where(deviation > 0, unit, 0.0))

    def _apply(self, rows: Rows, names: Indices) -> Rows:
        return standardized(rows, np.zeros_like(names), self.mean, self.scale)


@dataclass(frozen=True, eq=False)
class CountScaler:
    """The Hellinger map, followed by gentle standardising, for data that behave like counts.

    In histograms, bags of words, pixels and rectified features, most columns rest at a floor in
    many rows. Roots even out their noise, and unit length removes the size of the document or the
    brightness of the image, which would otherwise be the main axis and draw the guesses along it.
    Each column is measured from its own floor in its own unit, so neither matters.
    """

    floor: Array  # (n_domains, n_features)
    unit: Array  # The mean height above the floor, where a column is above it.
    scaler: DomainScaler

    @classmethod
    def learn(cls, domains: Domains, change: ChangedShares | None) -> tuple[Self, Rows] | None:
        """The scaler and the scaled rows, or None if the data are not like counts."""
        if domains.rows.shape[1] < _MIN_COUNT_COLUMNS:
            return None
        mean, deviation, floor, ties = domains.statistics
        varying = deviation > 0
        # Every domain must qualify: roots would set one with a floor further from one without.
        if (2 * np.sum(varying & (ties > _MIN_TIES), axis=1) <= varying.sum(axis=1)).any():
            return None
        if domains.rows.is_sparse and (floor < 0).any():  # The roots would not be sparse.
            return None
        unit, values = varying * (mean - floor) / (1 - ties), room_for(domains.rows)
        roots = core.take_roots(domains.rows, domains.groups, floor, reciprocal(unit), values)
        scaler = DomainScaler()._learn(replace(domains, rows=roots))
        variance = scaler.scale_**2
        scaler.scale_ = np.sqrt(variance + _VARIANCE_FLOOR * variance.mean(axis=1, keepdims=True))
        if change:
            change.correct(scaler, replace(domains, rows=roots))
        return cls(floor, unit, scaler), scaler._apply(roots, domains.names, values)

    def _apply(self, rows: Rows, names: Indices) -> Rows:
        groups, members = self.scaler._members(names)
        floor, unit = (
            table[[domains[0] for domains in members]] for table in (self.floor, self.unit)
        )
        for group, domains in enumerate(members):
            if len(domains) > 1:
                floor[group], unit[group] = self.floor[domains].min(0), self.unit[domains].mean(0)
        if rows.is_sparse and (floor < 0).any():  # Fitted on dense data, whose zeros have roots.
            require_memory(np.prod(rows.shape), "Making sparse rows dense", "Fit on sparse data.")
            rows = as_rows(rows.transposed().T)
        values = room_for(rows)
        roots = core.take_roots(rows, groups, floor, reciprocal(unit), values)
        return self.scaler._apply(roots, names, values)


def best_scaling(
    domains: Domains, plain: DomainScaler | CommonScaler, change: ChangedShares | None = None
) -> tuple[DomainScaler | CommonScaler | CountScaler, Rows]:
    """The scaler for counts where it can stand in for a `DomainScaler`, and the scaled rows."""
    counts = CountScaler.learn(domains, change) if isinstance(plain, DomainScaler) else None
    return counts or (plain, plain._apply(domains.rows, domains.names))


@dataclass(frozen=True, eq=False)
class EvenScaler:
    """Rows at about unit length after scaling, so that no few of them decide the principal axes."""

    scaler: DomainScaler | CommonScaler | CountScaler
    slack: float  # Added to each squared length.

    @classmethod
    def learn(
        cls, domains: Domains, plain: DomainScaler | CommonScaler, change: ChangedShares | None
    ) -> tuple[Self, Rows]:
        """The scaler and the scaled rows."""
        scaler, rows = best_scaling(domains, plain, change)
        squares = rows.squared_norms()
        slack = softness(rows.shape[1]) * float(squares.mean()) or 1.0
        return cls(scaler, slack), rows.scaled((squares + slack) ** -0.5)

    def _apply(self, rows: Rows, names: Indices) -> Rows:
        scaled = self.scaler._apply(rows, names)
        return scaled.scaled((scaled.squared_norms() + self.slack) ** -0.5)
