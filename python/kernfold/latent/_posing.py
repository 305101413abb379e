"""Set up the search for a pose in one style or a blend of two."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._validation import Array, Cached
from kernfold.latent._decoder import Decoder
from kernfold.latent._goal import Goal
from kernfold.latent._units import Units
from kernfold.latent._weighted import held_out_errors

_CAUTION = 200.0
_STARTS, _MOST_CANDIDATES = 3, 512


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

    def locate(self, pose: Array) -> Array:
        return self.decoder.place(self.units.to_model(pose[np.newaxis]))[0]

    def decode(self, latents: Array) -> Array:
        return self.units.to_data(self.decoder.decode(latents, False)[0])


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
            parts.append((style.decoder.posterior.native, own, ratios, offset, share))
        self._covariance = covariance
        self.loss = core.PoseLoss(parts, covariance, _CAUTION)

    def solve(self, goal: Goal, start: Any) -> PoseResult:
        def miss(point: Array) -> Array:
            return goal.miss(self._pose(point))

        def slopes(point: Array) -> Array:
            return goal.slopes(self._pose(point), self._scales)[:, self._free]

        starts = self._search(goal) if start is None else [self._resume(start)]
        found = [self.loss.solve(miss, slopes, self._point(*parts)) for parts in starts]
        point, _, residual, reached = min(found, key=lambda f: (0, f[1]) if f[3] else (1, f[2]))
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
        latents = leader.decoder.latents
        latents = latents[:: 1 + (len(latents) - 1) // _MOST_CANDIDATES]
        poses = leader.decode(latents)
        misses = np.array([goal.miss(pose) for pose in poses])
        nearest = np.nan_to_num(np.abs(misses).max(axis=1), nan=np.inf).argmin()
        J = np.nan_to_num(goal.slopes(poses[nearest], self._scales)[:, self._free])
        spread = J @ self._covariance @ J.T
        spread += np.diag(0.01 * spread.diagonal() + 1e-12 * (spread.max() or 1.0))
        costs = np.nan_to_num(
            np.sum(misses.T * np.linalg.solve(spread, misses.T), axis=0), nan=np.inf
        )
        starts: list[tuple[Array, list[Array | None]]] = []
        while not starts or (len(starts) < _STARTS and costs.min() < np.inf):
            best = costs.argmin()
            starts.append(
                (poses[best], [latents[best] if s is leader else None for s in self._styles])
            )
            costs[np.linalg.norm(latents - latents[best], axis=1) <= 0.5 * latents.std()] = np.inf
        return starts
