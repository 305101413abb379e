"""The two domains' subspaces, and how many dimensions to give them."""

from typing import Any

import numpy as np

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import Report, split, unwatched
from kernfold._subspace import Indices, Rows, centred, column_statistics, standardized
from kernfold._validation import Array
from kernfold.adaptation._domains import Domains, number_names
from kernfold.adaptation._inputs import check_count

Scatter = Any  # core.Scatter: rows that keep the work of finding their principal axes.

FIRST_SEARCH, LAST_SEARCH = 32, 256
ORTHOGONAL = 0.99  # The published rule asks for 1, which real data never quite reach.
_IDENTICAL = 1e-6


def require_variation(domains: Domains) -> None:
    """Refuse a source or a target whose rows are all the same."""
    spreads = domains.statistics.deviation.max(axis=1)[domains.groups]
    for side, rows in (("source", domains.source), ("target", domains.target)):
        _require_varying(side, len(rows) == 0 or bool(spreads[rows].any()))


def leading_axes(sets: list[Scatter], k: int, report: Report, **options: float) -> list[Array]:
    """Up to k principal axes of each set of rows."""
    return [axes for _, axes in _spectra(sets, k, report, **options)]


def shared_axes(rows: Rows, n_components: Any, auto: int, report: Report) -> tuple[Array, Array]:
    """Singular values and principal axes of all the rows; for "auto", up to `auto` of them."""
    d = check_count(n_components, "n_components", auto=True)
    _require_size("data", rows.shape, d or 1)
    ((values, axes),) = _spectra([core.Scatter(rows)], d or auto, report, tolerance=1e-3)
    _require_rank("data", axes, d or 1)
    return values, axes


def side_spectra(
    rows: Rows, domains: Domains, d: int | None, most: int, report: Report
) -> list[tuple[Array, Array]]:
    """Singular values, in some one unit, and axes of the centred source and of the target if any.

    Each has `d` of them. If that is None, each has `most`, or the lower rank.
    """
    sets = _sides(rows, domains)[1]
    for side, part in zip(("source", "target"), sets, strict=False):
        _require_size(side, part.shape, d or 1)
    spectra = _spectra(sets, d or most, report)
    _require_ranks([axes for _, axes in spectra], d or 1)
    d = min(len(values) for values, _ in spectra)
    return [(values[:d], axes[:, :d]) for values, axes in spectra]


def _spectra(
    sets: list[Scatter], k: int, report: Report, **options: float
) -> list[tuple[Array, Array]]:
    sizes = [sorted(each.shape) for each in sets]
    k = min(k, max(short for short, _ in sizes))
    require_memory(
        sum(k * (2 * long + 10 * short) for short, long in sizes) + core.gram_size(sets, k),
        f"Finding {k:,} principal axes of data with {sets[0].shape[1]:,} features",
        "Lower n_components.",
    )
    spectra = core.principal_subspaces(sets, k, report=report, **options)
    report(1, None)
    return spectra


def pooled_and_sides(rows: Rows, domains: Domains) -> list[Scatter]:
    """Both sides together, the source and the target, with each side centred by itself."""
    rows, sides = _sides(rows, domains)
    in_order = rows.take(np.concatenate([domains.source, domains.target]))
    return [core.Scatter(in_order, *sides, separately=True), *sides]


def disagreement(
    sets: list[Scatter], k: int, report: Report = unwatched
) -> tuple[Array, list[Array]]:
    """The disagreement for 1 to k dimensions, or to the lower rank, and each domain's axes."""
    pooled, *axes = leading_axes(sets, k, report)
    _require_ranks(axes, 1)
    k = min(basis.shape[1] for basis in (*axes, pooled))
    return core.subspace_disagreement(axes[0][:, :k], axes[1][:, :k], pooled[:, :k]), axes


def principal_subspaces(
    rows: Rows, domains: Domains, n_components: Any, report: Report, at_least: int = 1
) -> tuple[Array, Array]:
    """Bases (D, d) of the source's and the target's centred rows; equal if there is no target.

    "auto" takes the first d at which the subspaces disagree entirely (or else the d at which they
    disagree most), raised to `at_least` as far as the ranks allow.
    """
    d = check_count(n_components, "n_components", auto=True)
    most = max(FIRST_SEARCH, at_least)
    if len(domains.target) > 0:
        most = min(rows.shape[1], len(domains.source) - 1, len(domains.target) - 1)
    if d or len(domains.target) == 0 or most <= at_least:  # No search could change the answer.
        spectra = side_spectra(rows, domains, d, most, report)
        return spectra[0][1], spectra[-1][1]
    axes, d = _search(pooled_and_sides(rows, domains), at_least, report)
    return axes[0][:, :d], axes[1][:, :d]


def flow_subspaces(
    rows: Rows,
    domains: Domains,
    n_components: Any,
    source_labels: Indices | None,
    report: Report,
    at_least: int = 1,
) -> tuple[Array, Array]:
    """As `principal_subspaces`, with a partial least squares source basis if labels are given."""
    finding, regressing = split(report, 1, source_labels is not None)
    source, target = principal_subspaces(rows, domains, n_components, finding, at_least)
    if source_labels is None:
        return source, target
    part, groups = domains.rows.take(domains.source), _source_groups(domains)
    mean, deviation, _, _ = column_statistics(part, groups)
    d = source.shape[1]
    weights = core.pls_weights(
        standardized(part, groups, mean, deviation),
        source_labels,
        source_labels.max() + 1,
        d,
        regressing,
    )
    found = weights.shape[1]
    if found < (1 if n_components == "auto" else d):
        raise ValueError(
            f"n_components={n_components} is too many: the labels give partial least squares only "
            f'{found} directions. Lower it, or use source_subspace="pca".'
        )
    return weights, target[:, :found] if len(domains.target) > 0 else weights


def uses_labels(source_subspace: Any) -> bool:
    """Whether `source_subspace` names partial least squares."""
    if not isinstance(source_subspace, str) or source_subspace not in ("pca", "pls"):
        raise ValueError(f'source_subspace must be "pca" or "pls", but is {source_subspace!r}.')
    return source_subspace == "pls"


def _source_groups(domains: Domains) -> Indices:
    return number_names(domains.names[domains.source])[1]


def _sides(rows: Rows, domains: Domains) -> tuple[Rows, list[Scatter]]:
    """The rows, or a centred copy if their unit or offset needs one, and each side's scatter."""
    sides = [side for side in (domains.source, domains.target) if len(side) > 0]
    sets = [core.Scatter(rows.take(side)) for side in sides]
    if all(each.is_tame for each in sets):
        return rows, sets
    rows = centred(rows, domains.sides)[0]
    return rows, [core.Scatter(rows.take(side)) for side in sides]


def _search(sets: list[Scatter], at_least: int, report: Report) -> tuple[list[Array], int]:
    k = max(FIRST_SEARCH, at_least)
    while True:
        now, report = split(report, 2, 1)  # Most searches end with their first round.
        curve, axes = disagreement(sets, k, now)
        if curve.max() >= ORTHOGONAL or len(curve) < k or k >= LAST_SEARCH:
            break
        k = min(2 * k, LAST_SEARCH)
    report(1, None)
    if curve.max() < _IDENTICAL:  # No dimension is worse than another, so keep them all.
        return axes, len(curve)
    first = int(np.argmax(np.minimum(curve, ORTHOGONAL))) + 1
    return axes, min(max(first, at_least), len(curve))


def _require_size(side: str, shape: tuple[int, int], d: int) -> None:
    n_rows, n_features = shape
    if d > min(n_rows - 1, n_features):
        raise ValueError(
            f"n_components={d} is too many: the {side}, with {n_rows} rows and {n_features} "
            f'feature(s), has at most {min(n_rows - 1, n_features)}. Lower it, or use "auto".'
        )


def _require_varying(side: str, varies: bool) -> None:
    if not varies:
        raise ValueError(f"Every column of the {side} is constant: its rows are all the same.")


def _require_ranks(axes: list[Array], d: int) -> None:
    for side, basis in zip(("source", "target"), axes, strict=False):
        _require_rank(side, basis, d)


def _require_rank(side: str, basis: Array, d: int) -> None:
    rank = basis.shape[1]
    _require_varying(side, rank > 0)
    if rank < d:
        raise ValueError(
            f"n_components={d} is too many: the {side}'s centred rows have rank {rank}. "
            'Lower it, or use "auto".'
        )
