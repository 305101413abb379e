"""Set up the search for a pose in one style or a blend of two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._validation import Array, Cached
from kernfold.gp._posterior import Posterior
from kernfold.latent._decoder import Decoder
from kernfold.latent._goal import Goal
from kernfold.latent._rows import Indices
from kernfold.latent._starts import squared_distances
from kernfold.latent._units import Units
from kernfold.latent._weighted import held_out_errors

_CAUTION = 50.0
_STARTS, _MOST_CANDIDATES = 3, 512
_POOLED = 5  # About how many similar poses make a typical one.
_ALIKE = 0.5  # A mean squared difference in standard units. Unrelated poses have 2.
_CLEAR_RATIO, _CLEAR_NATS = 2.0, 1.0  # By how much a later start must beat the first.


@dataclass(frozen=True, eq=False)
class PoseResult:
    """What `ScaledGPLVM.solve_pose` finds.

    Attributes
    ----------
    pose : ndarray of shape (n_features,)
    latent : ndarray of shape (n_components,)
    residual : float
        The Euclidean distance from the constraint's values to the target.
    reached : bool
        Whether each value is on target, to 1e-5 of how much it varies between similar poses.
    other_latent : ndarray or None
        In a blend, the latent in the second style.
    """

    pose: Array
    latent: Array
    residual: float
    reached: bool
    other_latent: Array | None = None


@dataclass(eq=False)
class Style(Cached):
    """A fitted model, and how new poses scatter about its predictions."""

    decoder: Decoder
    units: Units

    @cached_property
    def alone(self) -> "Blend":
        return Blend([self], [1.0])

    def with_other(self, other: "Style", share: float) -> "Blend":
        return Blend([self, other], [1 - share, share])

    @cached_property
    def covariance(self) -> Array:
        """Of those errors, in the model's units. Their correlations are noisy, and so halved."""
        rows, errors = self.decoder.posterior.outputs, held_out_errors(self.decoder)
        C = (matmul(errors.T, errors) + 0.03 * matmul(rows.T, rows)) / len(rows)
        return (C + np.diag(C.diagonal())) / 2

    @cached_property
    def typical(self) -> Posterior:
        """From latents to the training poses, each averaged with those most like it.

        The decoder replays every twitch of a thumb, which a new take does not repeat. A pose that
        is like no other adds to no other, so key frames stay as they are.
        """
        known = self.decoder.posterior
        rows, k = known.outputs, min(_POOLED, len(known.outputs) - 1)
        apart = self._distances(rows)
        apart /= np.partition(apart, k, axis=1)[:, [k]] + 1e-12
        standard = rows / (rows.std(axis=0) + 1e-300) / np.sqrt(rows.shape[1])
        apart[:, (squared_distances(standard) < _ALIKE).sum(axis=0) < 2] = np.inf
        weights = np.exp(-apart, out=apart)
        np.fill_diagonal(weights, 1)
        pooled = matmul(weights, rows) / weights.sum(axis=1, keepdims=True)
        return Posterior(known.kernel, known.inputs, pooled)

    @cached_property
    def candidates(self) -> tuple[Array, Array, Indices]:
        """Training poses to start from, their latents, and the three that are most like each."""
        some = slice(None, None, 1 + (len(self.decoder.latents) - 1) // _MOST_CANDIDATES)
        rows = self.decoder.posterior.outputs[some]
        neighbours = np.argsort(self._distances(rows), axis=1)[:, :3]
        return self.units.to_data(rows), self.decoder.latents[some], neighbours

    def locate(self, pose: Array) -> Array:
        return self.decoder.place(self.units.to_model(pose[np.newaxis]))[0]

    def decode(self, latents: Array) -> Array:
        return self.units.to_data(self.typical.predict(latents)[0])

    def _distances(self, rows: Array) -> Array:
        return squared_distances(rows / np.sqrt(self.covariance.diagonal()))


class _Found(NamedTuple):
    point: Array
    loss: float
    residual: float
    reached: bool

    def beats(self, earlier: "_Found") -> bool:
        """Small differences in loss come from how the latents happen to lie, and decide nothing."""
        if self.reached != earlier.reached:
            return self.reached
        if not self.reached:
            return self.residual < earlier.residual
        return _CLEAR_RATIO * self.loss + _CLEAR_NATS < earlier.loss


class Blend:
    """The core's solver for some styles. It sees poses in their pooled units."""

    def __init__(self, styles: list[Style], shares: list[float]) -> None:
        self._styles, self._shares = styles, np.array(shares)
        self._used = [style for style, share in zip(styles, shares, strict=True) if share > 0]
        self._mean = self._shares @ [style.units.mean for style in styles]
        self._scales = self._shares @ [style.units.scale for style in styles]
        self._free = self._scales > 0
        d, scales = self._free.sum(), self._scales[self._free]
        require_memory(12.0 * d * d, f"Posing {d:,} features", "Fit fewer columns.")

        parts, covariance = [], np.zeros((d, d))
        for style, share in zip(self._used, self._shares[self._shares > 0], strict=True):
            ratios = style.units.scale[self._free] / scales
            own, ratios = np.flatnonzero(ratios), ratios[ratios > 0]
            covariance[np.ix_(own, own)] += share * style.covariance * np.outer(ratios, ratios)
            offset = (style.units.mean - self._mean)[self._free] / scales
            parts.append((style.typical.native, own, ratios, offset, share))
        self._covariance = covariance
        self.loss = core.PoseLoss(parts, covariance, _CAUTION)

    def solve(self, goal: Goal, start: Any) -> PoseResult:
        def miss(point: Array) -> Array:
            return goal.miss(self._pose(point))

        def slopes(point: Array) -> Array:
            return goal.slopes(self._pose(point), self._scales)[:, self._free]

        best = None
        for parts in self._search(goal) if start is None else [self._resume(start)]:
            found = _Found(*self.loss.solve(miss, slopes, self._point(*parts)))
            best = found if best is None or found.beats(best) else best
        assert best is not None
        point, _, residual, reached = best
        pose, rest, latents = self._pose(point), point[self._free.sum() :], []
        for style, share in zip(self._styles, self._shares, strict=True):
            latent, rest = np.split(rest, [style.decoder.latents.shape[1] if share > 0 else 0])
            latents.append(latent if share > 0 else style.locate(pose))
        return PoseResult(pose, latents[0], residual, reached, *latents[1:])

    def _pose(self, point: Array) -> Array:
        pose = self._mean.copy()
        pose[self._free] += self._scales[self._free] * point[: np.count_nonzero(self._free)]
        return pose

    def _point(self, pose: Array, latents: list[Array | None]) -> Array:
        parts = [(pose - self._mean)[self._free] / self._scales[self._free]]
        for style, share, latent in zip(self._styles, self._shares, latents, strict=False):
            if share > 0:
                parts.append(style.locate(pose) if latent is None else latent)
        return np.concatenate(parts)

    def _resume(self, start: Any) -> tuple[Array, list[Array | None]]:
        latents: list[Array | None] = [None, None]
        if isinstance(start, PoseResult):
            start, latents = start.pose, [start.latent, start.other_latent]
        start, own = np.asarray(start, dtype=np.float64).ravel(), self._styles[0]
        d, q = len(self._mean), own.decoder.latents.shape[1]
        if len(start) not in (d, q) or not np.isfinite(start).all():
            raise ValueError(
                f"start must be an earlier result, a row of {d} features or {q} latent "
                "coordinates, and must be finite."
            )
        if len(start) == d:
            return start, latents
        return own.decode(start[np.newaxis])[0], [start, None]

    def _search(self, goal: Goal) -> list[tuple[Array, list[Array | None]]]:
        """The leading style's poses that are cheapest to bend to the goal, and lie well apart."""
        leader = self._styles[self._shares.argmax()]
        poses, latents, neighbours = leader.candidates
        misses = goal.misses(poses)
        nearest = np.nan_to_num(np.abs(misses).max(axis=1), nan=np.inf).argmin()
        J = np.nan_to_num(goal.slopes(poses[nearest], self._scales)[:, self._free])
        costs = _bending_costs(misses, neighbours, J * np.sqrt(self._covariance.diagonal()))
        chosen: list[int] = []
        while not chosen or (len(chosen) < _STARTS and costs.min() < np.inf):
            chosen.append(best := int(costs.argmin()))
            costs[np.linalg.norm(latents - latents[best], axis=1) <= 0.5 * latents.std()] = np.inf
        return [
            (poses[i], [latents[i] if style is leader else None for style in self._styles])
            for i in chosen
        ]


def _bending_costs(misses: Array, neighbours: Indices, J: Array) -> Array:
    """The squared length of the move, with slopes J, that would undo each pose's miss.

    A pose may first go up to half way to a neighbour for free, or else a fast walk, whose frames
    lie far apart, would lose to a slow one. Nothing here depends on the latents.
    """
    spread = J @ J.T
    spread += np.diag(0.01 * spread.diagonal() + 1e-12 * (spread.max() or 1.0))
    with np.errstate(all="ignore"):
        here = (misses @ np.linalg.inv(np.linalg.cholesky(spread)).T)[:, np.newaxis]
        ways = np.nan_to_num(here - here[neighbours, 0], posinf=0, neginf=0)
        shares = np.nan_to_num((ways * here).sum(axis=2) / np.square(ways).sum(axis=2))
        left = here - np.clip(shares, 0, 0.5)[..., np.newaxis] * ways
        return np.nan_to_num(np.square(left).sum(axis=2).min(axis=1), nan=np.inf, posinf=np.inf)
