"""What the latent models with inducing points share: a full-batch fit, then minibatches."""

from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_random_state, check_scalar

from kernfold._blocks import is_dask, row_chunks
from kernfold._progress import Report, progress
from kernfold._validation import Array, plain_table
from kernfold.gp._inducing import InducingKernel, require_sparse_memory
from kernfold.latent._ascent import condition
from kernfold.latent._base import LatentModel
from kernfold.latent._descent import warn_unfinished
from kernfold.latent._full_batch import FullBatch, Settings
from kernfold.latent._minibatch import Batches, refine
from kernfold.latent._row_model import is_large, is_matrix
from kernfold.latent._row_priors import Priors
from kernfold.latent._rows import Indices, distinct_rows
from kernfold.latent._sparse_decoder import SAMPLE_ROWS, SparseDecoder, anchors_of
from kernfold.latent._starts import check_init
from kernfold.latent._table import Block, Table, Task, as_checked, as_table
from kernfold.latent._units import Units, on_grid

_BATCH_ROWS, _LEAST_VISITS, _MOST_VISITS = 1000, 40_000, 200_000
_END_ROWS = 8


@dataclass(eq=False)
class SparseFit:
    decoder: SparseDecoder
    dimensions: Indices  # Those of the model's latent dimensions that the decoder has.
    prior: Priors  # Of a new row, in all the dimensions.
    encoder: Any
    bound: float  # In the model's units. It includes the prior only if the latents are uncertain.
    n_iter: int
    finished: bool
    own: Array | None  # Each training row's means, then variances; None if they must be placed.
    n_steps: int = 0


def check_choice(value: Any, name: str, none_allowed: bool = True) -> None:
    """Require "auto", a positive integer or perhaps None."""
    if (isinstance(value, str) and value == "auto") or (value is None and none_allowed):
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        choices = '"auto", None or' if none_allowed else '"auto" or'
        raise ValueError(f"{name} must be {choices} a positive integer; got {value!r}.")


class InducingModel(LatentModel):
    """A model that can use inducing points, and that reads large arrays a block at a time."""

    init: Any
    n_inducing: Any
    tol: float
    verbose: bool

    def transform(self, X: ArrayLike) -> Array:
        """The likeliest latents for new rows, which may have NaNs. Lazy for a Dask array.

        A row's result does not depend on the other rows, and a training row gets its embedding.
        """
        if not is_dask(X):
            return self._transform_rows(X)
        table = as_table(self._check_large_rows(X))
        return self._transform_table(table, place_block, self._n_features_out)

    def _transform_rows(self, X: ArrayLike) -> Array:
        return self._map_rows("transform", X, self._place)

    def _transform_table(self, table: Table, task: Task, width: int) -> Any:
        # A cluster's work is yet to come, so there is no progress to show.
        label, verbose = f"{type(self).__name__}.transform", self.verbose and not table.remote
        with progress(label, table.n_rows, verbose) as report:
            return self._map(table, task, width, report)

    def _map(self, table: Table, task: Task, width: int, report: Report) -> Any:
        """What `task(model, block)` gives for each row."""
        model = self
        if table.remote:  # The workers need nothing that has a row for each training row.
            model = copy(self)
            model.init = None
            for name in {"embedding_", "embedding_variance_"} & vars(model).keys():
                setattr(model, name, np.empty((0, getattr(self, name).shape[1])))
        return table.map(task, model, width, report)

    def _embed(self, table: Table, task: Task, width: int, report: Report) -> Any:
        """`_map` as the last stage of a fit, in which a minibatch of rows counts as one step."""
        steps = self.n_iter_ + self.n_steps_
        return self._map(table, task, width, lambda n, _: report(steps + n // _BATCH_ROWS, None))

    def _check_large_training_rows(self, X: Any) -> Any:
        """As `_check_training_rows`, but an array keeps its type and is not yet read."""
        if type(self.tol) is not float or self.tol < 0:
            check_scalar(self.tol, "tol", (int, float), min_val=0)
        names = None
        if is_dask(X):
            X = row_chunks(X)
        elif not is_matrix(X):
            if not _has_plain_names(X) or (table := plain_table(X)) is None:
                return self._check_training_rows(X)
            X, names = table, np.array(X.columns.tolist(), dtype=object)
        if min(X.shape) < 2:
            self._check_training_rows(np.zeros((min(len(X), 2), X.shape[1])))
        self._check_parameters()
        self.n_features_in_ = X.shape[1]
        if names is not None:
            self.feature_names_in_ = names
        return X

    def _check_large_rows(self, X: Any) -> Any:
        if not (is_large(X) or is_dask(X)):
            return self._check_new_rows(X)
        self._require_fitted()
        X = row_chunks(X) if is_dask(X) else X
        self._validate(np.zeros((1, X.shape[1])), reset=False)
        return X

    def _table(self, X: Any, **more: Any) -> Table:
        init = check_init(self.init, len(X), self.n_components)
        return as_table(X, init=None if isinstance(init, str) else init, **more)

    def _fit_sparse(
        self,
        table: Table,
        kernel: Kernel,
        report: Report,
        *,
        uncertain: bool,
        batch_size: Any = "auto",
        back_constraint: str | None = None,
    ) -> tuple[SparseFit, float]:
        """Set the units, `_decoder` and the counts of steps. Return the fit, and its bound."""
        n, rng = (
            table.n_rows,
            np.random.default_rng(check_random_state(self.random_state).randint(2**31)),
        )
        automatic = isinstance(self.n_inducing, str)
        n_inducing = _auto_inducing(n, uncertain) if automatic else min(int(self.n_inducing), n)
        require_sparse_memory(n_inducing, table.n_columns)
        table = table.resident()
        self._units, counts = table.describe()
        self.mean_, self.scale_ = self._units.mean, self._units.scale.max()
        settings = Settings(
            kernel,
            self.n_components,
            uncertain,
            n_inducing,
            not automatic,
            self.init if isinstance(self.init, str) else None,
            back_constraint,
            self.max_iter,
            self.tol,
            int(rng.integers(2**31)),
        )
        size = n if batch_size is None else min(n, max(SAMPLE_ROWS, 4 * n_inducing))
        batched = size < n or (isinstance(batch_size, Integral) and batch_size < n)
        # Inducing points hardly move in the minibatches, and a row beyond their reach is drawn in
        # from its known place. So the sample has the rows at the ends of the priors' range.
        sample = np.union1d(rng.choice(n, size, replace=False), table.ends("prior_mean", _END_ROWS))
        job = settings, self._units, batched, None if table.remote else report
        fit = table.on_rows(_fit_rows, job, sample)
        if batched:
            rows = _BATCH_ROWS if isinstance(batch_size, str) else min(int(batch_size), n)
            fit = self._fit_batches(fit, table, counts, len(sample), rows, rng, report)
        if not fit.finished and self.max_iter > 0:
            warn_unfinished(type(self).__name__, self.max_iter)
        decoder = replace(fit.decoder, partial=table.remote or n > 2 * SAMPLE_ROWS)
        self._decoder = _with_stand_ins(decoder, rng) if table.remote else decoder
        self.n_iter_, self.n_steps_ = fit.n_iter, fit.n_steps
        return fit, fit.bound - counts.sum() * np.log(self.scale_)

    def _fit_batches(
        self,
        fit: SparseFit,
        table: Table,
        counts: Array,
        n_seen: int,
        batch_size: int,
        rng: Any,
        report: Report,
    ) -> SparseFit:
        decoder, visits = fit.decoder, np.clip(2 * table.n_rows, _LEAST_VISITS, _MOST_VISITS)
        n_steps = max(1, min(self.max_iter, max(20, int(visits // batch_size))))
        uncertain = decoder.variances.shape[1] > 0
        batches = Batches(
            self._units,
            InducingKernel(decoder.posterior.kernel),
            anchors_of(decoder.latents),
            self.n_components,
            fit.dimensions,
            uncertain,
            fit.encoder,
        )
        posterior, bound = refine(
            table,
            batches,
            decoder.posterior,
            n_seen=n_seen,
            counts=counts,
            batch_size=batch_size,
            n_steps=n_steps,
            rng=rng,
            report=lambda step, loss: report(fit.n_iter + step, loss),
        )
        decoder = replace(decoder, posterior=posterior)
        return replace(fit, decoder=decoder, bound=bound, own=None, n_steps=n_steps)


def _has_plain_names(X: Any) -> bool:
    """Whether scikit-learn would take a frame's column names as they are."""
    names = list(getattr(X, "columns", [None]))
    return all(type(name) is str for name in names) and len(set(names)) == len(names)


def _auto_inducing(n_rows: int, uncertain: bool) -> int:
    """The most that the fit may use. Uncertain latents make each pair of points far dearer."""
    factor, least, most = (1.6, 50, 200) if uncertain else (4, 150, 300)
    return min(int(np.clip(factor * np.sqrt(n_rows), least, most)), n_rows)


def place_block(model: InducingModel, block: Block) -> Array:
    return model._place(model._units.to_model(as_checked(block["X"], model._allows_nan)))


def _fit_rows(job: tuple[Settings, Units, bool, Report | None], block: Block) -> SparseFit:
    """The full-batch fit. With no `report` it is on a worker, and returns none of the rows."""
    settings, units, batched, report = job
    Y, priors = units.to_model(block["X"]), Priors.standard(settings.n_components).for_block(block)
    first, which = distinct_rows(Y) if len(priors.mean) == 1 else (np.arange(len(Y)),) * 2
    if len(first) < 2:
        raise ValueError("Nearly all the rows of X are the same, so there is no structure to find.")
    rows, layout = Y[first], block["init"][first] if "init" in block else None
    search = FullBatch(settings, report)
    best = search.run(on_grid(rows), priors, layout, looseness=10 if batched else 1)
    state, pooled = best.state(), priors.pooled()
    posterior, bound = condition(on_grid(rows), state)
    counts = np.bincount(which[which >= 0]).astype(np.float64)
    kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:SAMPLE_ROWS])
    kept = kept[~np.isnan(rows[kept]).all(axis=1)]
    decoder = SparseDecoder(
        posterior,
        state.mean[kept],
        rows[kept] if report else rows[:0],
        counts[kept],
        state.variance[kept],
        *pooled.columns(state.dimensions),
    )
    own = np.hstack([state.mean, state.variance])
    empty = np.r_[np.zeros(state.mean.shape[1]), np.ones(state.variance.shape[1])]
    return SparseFit(
        decoder,
        state.dimensions,
        pooled,
        best.encoder(),
        -best.fit.loss if settings.uncertain else bound,
        search.n_iter,
        search.finished,
        np.where(which[:, np.newaxis] >= 0, own[which], empty) if report else None,
    )


def _with_stand_ins(decoder: SparseDecoder, rng: Any) -> SparseDecoder:
    """A cluster's rows stay there, so the decoder's density is built on rows that it generates."""
    mean, std = decoder.decode(decoder.latents, True)
    return replace(decoder, rows=mean + std * rng.standard_normal(mean.shape))
