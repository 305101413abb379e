"""Work on blocks of whole rows, as Dask arrays hold them. Dask is imported only once it is used."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kernfold._validation import Array


def is_dask(X: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(X, module.Array)


def row_chunks(X: Any, name: str = "X") -> Any:
    """The Dask matrix X as float64, in chunks of whole rows, of known sizes and none empty."""
    if X.ndim != 2:
        raise ValueError(f"{name} must be a matrix with samples in rows; got shape {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers; got dtype {X.dtype}.")
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()  # It works in place.
    if X.size == 0:
        raise ValueError(f"{name} must be a matrix that is not empty; got shape {X.shape}.")
    return X.rechunk((tuple(filter(None, X.chunks[0])), -1)).astype(np.float64)


def add_up(parts: Any) -> tuple[Any, ...]:
    """The elementwise sum of tuples of arrays and numbers."""
    return tuple(sum(terms[1:], terms[0]) for terms in zip(*parts, strict=True))


def lazy_sum(parts: list[Any], fan_in: int = 8) -> Any:
    """`add_up` for delayed tuples, as a tree, so that no one process receives them all."""
    from dask import delayed

    while len(parts) > 1:
        parts = [delayed(add_up)(parts[i : i + fan_in]) for i in range(0, len(parts), fan_in)]
    return parts[0]


def resident(X: Any) -> Any:
    """The Dask array, kept on the cluster's workers if there is a cluster, for many passes.

    If a worker is lost, its chunks are made again from their source.
    """
    from dask.base import get_scheduler

    # A client may be open while another scheduler is chosen, and that one cannot read its futures.
    client = getattr(get_scheduler(collections=[X]), "__self__", None)
    return X if client is None or not hasattr(client, "persist") else client.persist(X)


def lazy_rows(function: Callable[..., Array], arrays: list[Any], width: int, *shared: Any) -> Any:
    """The Dask array of `function(*shared, *chunks)`, which gives `width` numbers for each row."""
    import dask.array as da

    chunks = arrays[0].chunks[0], (width,)
    return da.map_blocks(
        function, *map(send_once, shared), *arrays, chunks=chunks, meta=np.empty((0, 0))
    )


def send_once(value: Any) -> Any:
    """An argument for many tasks, which the graph holds only once."""
    from dask import delayed

    # Dask would copy a mere value into each task.
    return delayed(_same)(delayed(value, traverse=False))


def _same(value: Any) -> Any:
    return value


def pool_moments(counts: Array, means: Array, deviations: Array) -> tuple[Array, Array]:
    """The mean and deviation of parts together, from theirs along the first axis.

    It holds at any magnitude, and a constant gets exactly its value and 0.
    """
    origin = np.take_along_axis(means, counts.argmax(axis=0)[np.newaxis], axis=0)[0]
    offsets, shares = np.where(counts > 0, means - origin, 0), counts / counts.sum(axis=0).clip(1)
    shift = (shares * offsets).sum(axis=0)
    spreads = np.hypot(deviations, offsets - shift) * np.sqrt(shares)
    return origin + shift, np.hypot.reduce(spreads, axis=0)
