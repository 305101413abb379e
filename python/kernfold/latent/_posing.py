"""Set up the search for a pose in one style or a blend of two."""

from collections.abc import Iterator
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

STRANGENESS = 0.15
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
    """A fitted model, and how new poses scatter about its predictions.

    `strangeness` is the weight that this scatter gives to how the training styles differ.
    """

    decoder: Decoder
    units: Units
    strangeness: float = 0.0

    @cached_property
    def alone(self) -> "Blend":
        return Blend([self], [1.0])

    def with_other(self, other: "Style", share: float) -> "Blend":
        # A drag asks for the same blend again and again.
        last = vars(self).get("_last_blend")
        if last is None or last[0] is not other or last[1] != share:
            last = vars(self)["_last_blend"] = (
                other,
                share,
                Blend([self, other], [1 - share, share]),
            )
        return last[2]

    @cached_property
    def covariance(self) -> Array:
        """Of those errors, in the model's units. Their correlations are noisy, and so halved."""
        rows, errors = self.decoder.posterior.outputs, held_out_errors(self.decoder)
        C = (matmul(errors.T, errors) + 0.03 * matmul(rows.T, rows)) / len(rows)
        return (C + np.diag(C.diagonal())) / 2 + self.strangeness * _style_scatter(_some(rows))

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
    def candidates(self) -> tuple[Array, Array, Indices, float]:
        """Training poses to start from, their latents, the three that are most like each, and the
        squared distance between latents within which a second start would add nothing.
        """
        rows, latents = _some(self.decoder.posterior.outputs), _some(self.decoder.latents)
        neighbours = np.argsort(self._distances(rows), axis=1)[:, :3]
        return self.units.to_data(rows), latents, neighbours, 0.25 * latents.var()

    def locate(self, pose: Array) -> Array:
        return self.decoder.place(self.units.to_model(pose[np.newaxis]))[0]

    def decode(self, latents: Array) -> Array:
        return self.units.to_data(self.typical.predict(latents)[0])

    def _distances(self, rows: Array) -> Array:
        return squared_distances(rows / np.sqrt(self.covariance.diagonal()))


def _some(rows: Array) -> Array:
    return rows[:: 1 + (len(rows) - 1) // _MOST_CANDIDATES]


def _style_scatter(rows: Array) -> Array:
    """The covariance of each pose's difference from the most similar one a third of the rows away.

    That is mostly another take or walker, so a stranger's pose bends the way that walkers differ.
    Large differences count less, or a known style's poses would slide towards a far one.
    """
    apart, order = squared_distances(rows / (rows.std(axis=0) + 1e-300)), np.arange(len(rows))
    apart[3 * np.abs(order[:, np.newaxis] - order) < len(rows)] = np.inf
    least = apart.min(axis=1, keepdims=True) + 1e-12
    differences = (rows - rows[apart.argmin(axis=1)]) * np.minimum(
        np.quantile(least, 0.25) / least, 1
    )
    return matmul(differences.T, differences) / len(rows)


class _Found(NamedTuple):
    point: Any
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
        self.mean = self._shares @ [style.units.mean for style in styles]
        self.scales = self._shares @ [style.units.scale for style in styles]
        self._free = self.scales > 0
        self._steps = scales = self.scales[self._free]
        d = len(scales)
        require_memory(12.0 * d * d, f"Posing {d:,} features", "Fit fewer columns.")

        parts, covariance = [], np.zeros((d, d))
        for style, share in zip(self._used, self._shares[self._shares > 0], strict=True):
            ratios = style.units.scale[self._free] / scales
            own, ratios = np.flatnonzero(ratios), ratios[ratios > 0]
            covariance[np.ix_(own, own)] += share * style.covariance * np.outer(ratios, ratios)
            offset = (style.units.mean - self.mean)[self._free] / scales
            parts.append((style.typical.native, own, ratios, offset, share))
        self._covariance = covariance
        self.loss = core.PoseLoss(parts, covariance, _CAUTION)

    def solve(self, goal: Goal, start: Any) -> PoseResult:
        def descend(*parts: Any) -> _Found:
            units, point = (self.mean, self.scales), self._point(*parts)
            return _Found(*self.loss.solve(goal.miss, goal.slopes, *units, point))

        require_memory(
            goal.size * (3.0 * goal.size + 20 * len(self.mean) + 12 * _MOST_CANDIDATES),
            f"A constraint of {goal.size:,} values",
            "Constrain fewer values.",
        )
        starts: Any = self._search(goal) if start is None else iter([(0, *self._resume(start))])
        best = descend(*next(starts)[1:])
        for cost, *parts in starts:
            if not _Found(None, cost, 0.0, True).beats(best):  # A search ends at about its cost.
                break
            found = descend(*parts)
            best = found if found.beats(best) else best
        point, _, residual, reached = best
        pose, rest, latents = self._pose(point), point[len(self._steps) :], []
        for style, share in zip(self._styles, self._shares, strict=True):
            q = style.decoder.latents.shape[1] if share > 0 else 0
            latents.append(rest[:q] if q else style.locate(pose))
            rest = rest[q:]
        return PoseResult(pose, latents[0], residual, reached, *latents[1:])

    def _pose(self, point: Array) -> Array:
        pose = self.mean.copy()
        pose[self._free] += self._steps * point[: len(self._steps)]
        return pose

    def _point(self, pose: Array, latents: list[Array | None]) -> Array:
        parts = [(pose - self.mean)[self._free] / self._steps]
        for style, share, latent in zip(self._styles, self._shares, latents, strict=False):
            if share > 0:
                parts.append(style.locate(pose) if latent is None else latent)
        return np.concatenate(parts)

    def _resume(self, start: Any) -> tuple[Array, list[Array | None]]:
        latents: list[Array | None] = [None, None]
        if isinstance(start, PoseResult):
            start, latents = start.pose, [start.latent, start.other_latent]
        start, own = np.asarray(start, dtype=np.float64).ravel(), self._styles[0]
        d, q = len(self.mean), own.decoder.latents.shape[1]
        if len(start) not in (d, q) or not np.isfinite(start).all():
            raise ValueError(
                f"start must be an earlier result, a row of {d} features or {q} latent "
                "coordinates, and must be finite."
            )
        if len(start) == d:
            return start, latents
        return own.decode(start[np.newaxis])[0], [start, None]

    def _search(self, goal: Goal) -> Iterator[tuple[float, Array, list[Array | None]]]:
        """The leading style's poses that lie well apart and bend to the goal at the least costs."""
        leader = self._styles[self._shares.argmax()]
        poses, latents, neighbours, radius = leader.candidates
        misses = goal.misses(poses)
        nearest = np.fmin(np.abs(misses).max(axis=1), np.inf).argmin()
        J = goal.slopes(poses[nearest])[:, self._free] * self._steps
        J[~np.isfinite(J)] = 0
        costs = _bending_costs(misses, neighbours, J * np.sqrt(self._covariance.diagonal()))
        for _ in range(_STARTS):
            i = costs.argmin()
            own = [latents[i] if style is leader else None for style in self._styles]
            yield costs[i], poses[i], own
            costs[np.square(latents - latents[i]).sum(axis=1) <= radius] = np.inf
            if costs.min() == np.inf:
                return


def _bending_costs(misses: Array, neighbours: Indices, J: Array) -> Array:
    """The squared length of the move, with slopes J, that would undo each pose's miss.

    A pose may first go up to half way to a neighbour for free, or else a fast walk, whose frames
    lie far apart, would lose to a slow one. Nothing here depends on the latents.
    """
    spread = matmul(J, J.T)
    spread += np.diag(0.01 * spread.diagonal() + 1e-12 * (spread.max() or 1.0))
    with np.errstate(all="ignore"):
        here = core.Cholesky(spread.T).whiten(np.asfortranarray(misses.T)).T
        ways = here[:, np.newaxis] - here[neighbours]
        along, lengths = np.einsum("ijk,ik->ij", ways, here), np.einsum("ijk,ijk->ij", ways, ways)
        shares = np.minimum(np.fmax(along / lengths, 0), 0.5)
        savings = np.fmax.reduce(shares * (2 * along - shares * lengths), axis=1, initial=0)
        return np.fmin(np.einsum("ik,ik->i", here, here) - savings, np.inf)  # NaN is the worst.
