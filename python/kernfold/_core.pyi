from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "LANDMARK_THRESHOLD",
    "Cholesky",
    "ClassProjectionPrior",
    "CollapsedBound",
    "Covariance",
    "DynamicsPrior",
    "ExactLikelihood",
    "FeatureMap",
    "FixedLatents",
    "Forecaster",
    "FreeLatents",
    "GaussianDivergence",
    "InducingBasis",
    "JointMap",
    "KernelRidgeLatents",
    "Kinematics",
    "LaplaceLikelihood",
    "LaplacePredictor",
    "LatentFit",
    "LatentMap",
    "LatentObjective",
    "LatentPrior",
    "Likelihood",
    "LinearLatents",
    "LocalMixture",
    "MixturePrior",
    "MonteCarloEm",
    "NeighbourhoodSmoother",
    "NetworkLatents",
    "NewtonPlacer",
    "NormalPrior",
    "PatchMixture",
    "PathFollower",
    "PathSmoother",
    "PoseLoss",
    "Posterior",
    "Preconditioner",
    "PrincipalPairs",
    "ProjectionPrior",
    "QuickLikelihood",
    "RowPlacer",
    "Rows",
    "Sampler",
    "Scatter",
    "SeparationPrior",
    "SparseScaling",
    "Term",
    "Tether",
    "Transitions",
    "UnitScalePrior",
    "Units",
    "WarpedChain",
    "add_drift",
    "advance_chains",
    "advance_fits",
    "advance_together",
    "align",
    "all_finite",
    "anchor_kernel",
    "anchor_scores",
    "cap_threads",
    "changed_shares",
    "choose_inducing",
    "column_statistics",
    "column_weights",
    "constant_term",
    "copy_by_rows",
    "damping",
    "dot_product_term",
    "estimate_evidence",
    "factor_covariance",
    "fit_logistic",
    "fit_multiple_kernels",
    "fit_ridge",
    "fit_sharpness",
    "flow_kernel",
    "format_amc",
    "gram_size",
    "leading_eigenvectors",
    "learning_curve",
    "linear_term",
    "local_sampler",
    "matern_term",
    "matrix_density",
    "max_threads",
    "median_squared_distance",
    "orthonormal_basis",
    "parse_amc",
    "parse_asf",
    "patch_sampler",
    "path_lengths",
    "periodic_term",
    "placing_objective",
    "pls_weights",
    "power_term",
    "principal_in_one_pass",
    "principal_subspaces",
    "product",
    "product_term",
    "radial_profile",
    "rational_quadratic_term",
    "rbf_term",
    "restore",
    "reweighted_moments",
    "sample_chain",
    "sample_hmc",
    "scaled_likelihood",
    "select_landmarks",
    "signal_covariance",
    "softmax",
    "sorted_order",
    "spread",
    "spread_frames",
    "spread_indices",
    "squared_distances",
    "squared_mmd",
    "standardize",
    "steepest_directions",
    "subspace_disagreement",
    "sum_term",
    "take_roots",
    "towards_sphere",
    "tsne",
    "weighted_products",
    "weighted_squares",
    "white_term",
]

class Term:
    pass

class Covariance:
    def __init__(
        self,
        arg0: Term,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> None: ...
    def check_dimensions(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...

class Likelihood:
    def evaluate(
        self,
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        theta: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        by_inputs: bool,
        by_theta: bool,
    ) -> tuple[
        float | None,
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...

class ExactLikelihood(Likelihood):
    def __init__(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        covariance: Covariance,
        extra_noise: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"] = ...,
    ) -> None: ...

class LatentPrior:
    pass

class LatentMap:
    pass

class FreeLatents(LatentMap):
    def __init__(
        self,
        arg0: typing.SupportsInt | typing.SupportsIndex,
        arg1: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class Preconditioner:
    pass

class NeighbourhoodSmoother(Preconditioner):
    def __init__(
        self,
        arg0: typing.SupportsInt | typing.SupportsIndex,
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsFloat | typing.SupportsIndex,
        arg3: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class LatentObjective:
    def __init__(self, arg0: Likelihood, arg1: LatentPrior, arg2: LatentMap) -> None: ...
    def evaluate(
        self, point: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> tuple[float | None, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]]: ...
    def latents(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class LatentFit:
    def __init__(
        self,
        arg0: LatentObjective,
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg5: typing.SupportsInt | typing.SupportsIndex,
        arg6: typing.SupportsFloat | typing.SupportsIndex,
        arg7: Preconditioner,
    ) -> None: ...
    def advance(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    @property
    def loss(self) -> float: ...
    @property
    def n_iter(self) -> int: ...
    @property
    def solution(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
    @property
    def unfinished(self) -> bool: ...

class Cholesky:
    def __init__(
        self,
        K: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> None: ...
    def inverse_diagonal(
        self,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
    def log_determinant(self) -> float: ...
    def lower(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def solve(
        self,
        B: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def whiten(
        self,
        B: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class PrincipalPairs:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
        arg2: bool,
    ) -> None: ...
    def factor(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def samples(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def S(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def T(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def angles(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...

class Transitions:
    def __init__(
        self,
        arg0: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    ) -> None: ...
    def gather(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]: ...

class DynamicsPrior(LatentPrior):
    def __init__(
        self, arg0: Transitions, arg1: Covariance, arg2: typing.SupportsFloat | typing.SupportsIndex
    ) -> None: ...

class PathSmoother(Preconditioner):
    def __init__(
        self,
        arg0: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsFloat | typing.SupportsIndex,
        arg3: typing.SupportsFloat | typing.SupportsIndex,
        arg4: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class MonteCarloEm:
    def __init__(
        self,
        arg0: LatentObjective,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg4: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def run_round(
        self,
        arg0: typing.SupportsInt | typing.SupportsIndex,
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsInt | typing.SupportsIndex,
    ) -> float: ...
    @property
    def theta(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...

class PathFollower:
    def __init__(
        self,
        arg0: Posterior,
        arg1: Posterior,
        arg2: Transitions,
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg5: typing.SupportsFloat | typing.SupportsIndex,
        arg6: typing.SupportsFloat | typing.SupportsIndex,
        arg7: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def descend(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...
    def evaluate(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> tuple[float, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]]: ...

class Forecaster:
    def __init__(
        self,
        arg0: Posterior,
        arg1: Covariance,
        arg2: Transitions,
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ) -> None: ...
    def mean_path(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsFloat | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def sample(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsFloat | typing.SupportsIndex,
        arg3: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class PoseLoss:
    def __init__(
        self,
        arg0: collections.abc.Sequence[
            tuple[
                Posterior,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
                typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
                typing.SupportsFloat | typing.SupportsIndex,
            ]
        ],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg2: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def evaluate(
        self, arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"]
    ) -> tuple[float, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]]: ...
    def solve(
        self,
        arg0: collections.abc.Callable[
            [typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        ],
        arg1: collections.abc.Callable[
            [typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        ],
        arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"], float, float, bool
    ]: ...

class MixturePrior(LatentPrior):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.int32, "[m, 1]"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsFloat | typing.SupportsIndex,
        arg3: typing.SupportsFloat | typing.SupportsIndex,
        arg4: typing.SupportsFloat | typing.SupportsIndex,
        arg5: typing.SupportsFloat | typing.SupportsIndex,
        arg6: bool,
    ) -> None: ...
    def evaluate(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[float, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]]: ...
    def relabel(
        self,
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        sweeps: typing.SupportsInt | typing.SupportsIndex,
        splits: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.int32], "[m, 1]"]: ...

class WarpedChain:
    def __init__(
        self,
        arg0: Likelihood,
        arg1: MixturePrior,
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg6: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg7: typing.SupportsFloat | typing.SupportsIndex,
        arg8: typing.SupportsInt | typing.SupportsIndex,
        arg9: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def energy(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> tuple[float | None, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]]: ...
    @property
    def acceptance(self) -> float: ...
    @property
    def labels(self) -> typing.Annotated[numpy.typing.NDArray[numpy.int32], "[m, 1]"]: ...
    @property
    def last_energy(self) -> float: ...
    @property
    def latents(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def point(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
    @property
    def step(self) -> float: ...
    @property
    def theta(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...

class QuickLikelihood(Likelihood):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg1: InducingBasis,
    ) -> None: ...
    @property
    def n_inducing(self) -> int: ...

class PatchMixture:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg4: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> None: ...
    def chances(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        count: typing.SupportsInt | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def likeliest(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"]: ...
    def log_density(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...

class Kinematics:
    def __init__(
        self,
        arg0: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: collections.abc.Sequence[
            collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]
        ],
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg4: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def jacobian(
        self,
        pose: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        joints: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def positions(
        self,
        motion: typing.Annotated[
            numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"
        ],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class JointMap:
    def __init__(
        self,
        arg0: Kinematics,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg3: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg4: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def jacobian(
        self, row: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def values(
        self,
        rows: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class FeatureMap:
    def __init__(
        self,
        arg0: Kinematics,
        arg1: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    ) -> None: ...
    def describe(
        self,
        motion: typing.Annotated[
            numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"
        ],
        spans: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def restore(
        self,
        rows: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        spans: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        start: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class RowPlacer:
    def __init__(
        self,
        arg0: Posterior,
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> None: ...
    def place(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        starts: typing.SupportsInt | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class LocalMixture:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.int64, "[m, n]"],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg5: typing.SupportsFloat | typing.SupportsIndex,
        arg6: typing.SupportsFloat | typing.SupportsIndex,
        arg7: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def condition(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        left_out: typing.Annotated[numpy.typing.ArrayLike, numpy.int64, "[m, 1]"],
        most: typing.SupportsInt | typing.SupportsIndex,
        moments: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]: ...
    def nearest(
        self, count: typing.SupportsInt | typing.SupportsIndex
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, n]"]: ...

class Tether:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> None: ...
    def hold(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class KernelRidgeLatents(LatentMap):
    def __init__(
        self,
        arg0: Cholesky,
        arg1: typing.SupportsFloat | typing.SupportsIndex,
        arg2: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class NetworkLatents(LatentMap):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def imitate(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        arg2: typing.SupportsInt | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
    def latents(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class Posterior:
    def __init__(
        self,
        arg0: Covariance,
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: Cholesky,
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> None: ...
    def joint(
        self,
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]: ...
    def predict(
        self,
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        with_variance: bool,
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...

class InducingBasis:
    def __init__(
        self,
        arg0: Covariance,
        arg1: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                typing.SupportsInt | typing.SupportsIndex,
                typing.SupportsInt | typing.SupportsIndex,
            ]
        ],
        arg2: typing.SupportsInt | typing.SupportsIndex,
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ) -> None: ...
    def carry_mean(
        self,
        arg0: InducingBasis,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def collapse(
        self,
        arg0: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.SupportsFloat | typing.SupportsIndex,
        ],
    ) -> tuple[
        float | None,
        tuple[
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        ],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...
    def gradients(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg3: typing.SupportsInt | typing.SupportsIndex,
        arg4: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        ],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...
    def natural_step(
        self,
        arg0: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.SupportsFloat | typing.SupportsIndex,
        ],
        arg1: typing.SupportsFloat | typing.SupportsIndex,
        arg2: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        ],
        arg3: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    ) -> tuple[
        float | None,
        tuple[
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
            typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        ],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...
    def posterior(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> Posterior: ...
    def statistics(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg3: typing.SupportsInt | typing.SupportsIndex,
        arg4: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        float,
    ]: ...
    @property
    def inverse_factor(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def noise(self) -> float: ...

class NewtonPlacer:
    def __init__(
        self,
        arg0: Posterior,
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def place(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]: ...

class SparseScaling(Preconditioner):
    def __init__(
        self,
        arg0: typing.SupportsInt | typing.SupportsIndex,
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: bool,
        arg3: typing.SupportsInt | typing.SupportsIndex,
        arg4: Preconditioner,
    ) -> None: ...

class CollapsedBound(Likelihood):
    def __init__(
        self,
        Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        covariance: Covariance,
        summands: collections.abc.Sequence[
            tuple[
                typing.SupportsInt | typing.SupportsIndex,
                collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
                typing.SupportsInt | typing.SupportsIndex,
                typing.SupportsInt | typing.SupportsIndex,
            ]
        ],
        draws: typing.SupportsInt | typing.SupportsIndex,
        m: typing.SupportsInt | typing.SupportsIndex,
        q: typing.SupportsInt | typing.SupportsIndex,
        extra_noise: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    ) -> None: ...
    def posterior(
        self,
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    ]: ...

class GaussianDivergence(LatentPrior):
    def __init__(
        self,
        mean: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"] = ...,
        variance: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"] = ...,
    ) -> None: ...
    def evaluate(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[float, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]]: ...

class Rows:
    @staticmethod
    def compressed(
        values: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        columns: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
        starts: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
        cols: typing.SupportsInt | typing.SupportsIndex,
    ) -> Rows: ...
    @staticmethod
    def dense(
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> Rows: ...
    def followed_by(self, arg0: Rows) -> Rows: ...
    def scaled(
        self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
    ) -> Rows: ...
    def squared_norms(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
    def take(self, arg0: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"]) -> Rows: ...
    def times(
        self,
        arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def transposed(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    @property
    def is_sparse(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def size(self) -> int: ...

class Scatter:
    @typing.overload
    def __init__(self, arg0: Rows) -> None: ...
    @typing.overload
    def __init__(
        self, rows: Rows, first: Scatter, second: Scatter, separately: bool = False
    ) -> None: ...
    @property
    def is_tame(self) -> bool: ...
    @property
    def shape(self) -> tuple[int, int]: ...

class SeparationPrior(LatentPrior):
    def __init__(
        self,
        arg0: LatentPrior,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg2: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class ProjectionPrior(LatentPrior):
    def __init__(
        self, arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"]
    ) -> None: ...

class ClassProjectionPrior(LatentPrior):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg1: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg2: typing.SupportsFloat | typing.SupportsIndex,
        arg3: typing.SupportsFloat | typing.SupportsIndex,
        arg4: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class FixedLatents(LatentMap):
    def __init__(
        self, arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"]
    ) -> None: ...

class LinearLatents(LatentMap):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg1: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class LaplaceLikelihood(Likelihood):
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg1: Covariance,
        arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        arg3: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def modes(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
    def precisions(self) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

class LaplacePredictor:
    def __init__(
        self,
        arg0: Covariance,
        arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
        arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
        arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    ) -> None: ...
    def predict(
        self,
        X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    ) -> tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]: ...

class Units:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    ) -> None: ...
    def project(
        self, arg0: numpy.ndarray, arg1: numpy.ndarray
    ) -> tuple[typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"], float]: ...
    def to_data(
        self, arg0: numpy.ndarray, arg1: bool, arg2: bool
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def to_model(
        self,
        arg0: numpy.ndarray,
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.int64, "[m, 1]"] | None,
    ) -> tuple[typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"], float]: ...

class Sampler:
    def draw(
        self,
        arg0: typing.SupportsInt | typing.SupportsIndex,
        arg1: typing.SupportsInt | typing.SupportsIndex,
        arg2: typing.SupportsInt | typing.SupportsIndex,
    ) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...

def NormalPrior(*args: float) -> LatentPrior: ...
def UnitScalePrior(*args: float) -> LatentPrior: ...
def add_drift(
    arg0: ExactLikelihood, arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
) -> None: ...
def advance_chains(
    chains: collections.abc.Sequence[WarpedChain],
    steps: typing.SupportsInt | typing.SupportsIndex,
    adapt: bool,
) -> typing.Annotated[numpy.typing.NDArray[numpy.int32], "[m, n]"]: ...
def advance_fits(
    fits: collections.abc.Sequence[LatentFit], iterations: typing.SupportsInt | typing.SupportsIndex
) -> None: ...
def advance_together(
    arg0: collections.abc.Sequence[LatentFit], arg1: typing.SupportsInt | typing.SupportsIndex
) -> None: ...
def align(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg3: typing.SupportsInt | typing.SupportsIndex,
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg5: typing.SupportsInt | typing.SupportsIndex,
    arg6: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg7: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg8: typing.Any,
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    float,
    float,
]: ...
def all_finite(arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]) -> bool: ...
def anchor_kernel(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: bool,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def anchor_scores(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg3: bool,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def cap_threads(arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
def changed_shares(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: Rows,
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    arg6: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"] | None: ...
def choose_inducing(
    arg0: Covariance,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg4: typing.SupportsFloat | typing.SupportsIndex,
) -> list[int]: ...
def column_statistics(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
]: ...
def column_weights(
    arg0: ExactLikelihood,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
def constant_term(*args: float) -> Term: ...
def copy_by_rows(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[
        numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.writeable", "flags.c_contiguous"
    ],
) -> None: ...
def damping(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"] | None: ...
def dot_product_term(*args: float) -> Term: ...
def estimate_evidence(
    chains: collections.abc.Sequence[WarpedChain],
    Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    covariance: Covariance,
    steps: typing.SupportsInt | typing.SupportsIndex,
    readings: typing.SupportsInt | typing.SupportsIndex,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
def factor_covariance(
    covariance: Covariance,
    X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    extra_noise: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
) -> Cholesky: ...
def fit_logistic(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg4: typing.SupportsFloat | typing.SupportsIndex,
    arg5: typing.Any,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def fit_multiple_kernels(
    arg0: collections.abc.Sequence[Rows],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg5: typing.SupportsFloat | typing.SupportsIndex,
    arg6: typing.Any,
) -> list[
    tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        bool,
    ]
]: ...
def fit_ridge(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg3: typing.SupportsInt | typing.SupportsIndex,
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg5: typing.Any,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def fit_sharpness(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
) -> float: ...
def flow_kernel(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg2: typing.Annotated[
        numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.writeable", "flags.f_contiguous"
    ],
) -> None: ...
def format_amc(
    arg0: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: collections.abc.Sequence[str],
    arg3: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
) -> bytes: ...
def gram_size(
    arg0: collections.abc.Sequence[Scatter], arg1: typing.SupportsInt | typing.SupportsIndex
) -> float: ...
def leading_eigenvectors(
    A: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    k: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
]: ...
def learning_curve(
    K: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    noise: typing.SupportsFloat | typing.SupportsIndex,
    sizes: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
]: ...
def linear_term(*args: float) -> Term: ...
def local_sampler(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, n]", "flags.c_contiguous"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg5: typing.SupportsFloat | typing.SupportsIndex,
    arg6: typing.SupportsFloat | typing.SupportsIndex,
    arg7: typing.SupportsInt | typing.SupportsIndex,
) -> Sampler: ...
def matern_term(*args: float) -> Term: ...
def matrix_density(
    K: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    with_gradient: bool,
) -> tuple[float | None, typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]]: ...
def max_threads() -> int: ...
def median_squared_distance(arg0: Rows) -> float: ...
def orthonormal_basis(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def parse_amc(
    arg0: str,
    arg1: collections.abc.Sequence[str],
    arg2: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    bool | None,
    float | None,
]: ...
def parse_asf(
    arg0: str,
) -> tuple[
    list[str],
    list[int],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    list[list[int]],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    float,
    bool,
]: ...
def patch_sampler(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
) -> Sampler: ...
def path_lengths(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg1: typing.SupportsInt | typing.SupportsIndex,
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def periodic_term(*args: float) -> Term: ...
def placing_objective(
    arg0: Posterior,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
]: ...
def pls_weights(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.SupportsInt | typing.SupportsIndex,
    arg4: typing.Any,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def power_term(base: Term, exponent: typing.SupportsFloat | typing.SupportsIndex) -> Term: ...
def principal_in_one_pass(
    arg0: numpy.ndarray, arg1: typing.SupportsInt | typing.SupportsIndex
) -> (
    tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]
    | None
): ...
def principal_subspaces(
    sets: collections.abc.Sequence[Scatter],
    k: typing.SupportsInt | typing.SupportsIndex,
    tolerance: typing.SupportsFloat | typing.SupportsIndex = 1e-11,
    report: typing.Any = None,
) -> list[
    tuple[
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
        typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    ]
]: ...
def product(
    A: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    B: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def product_term(left: Term, right: Term) -> Term: ...
def radial_profile(
    arg0: Term, arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
]: ...
def rational_quadratic_term(*args: float) -> Term: ...
def rbf_term(*args: float) -> Term: ...
def restore(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]", "flags.writeable"],
) -> None: ...
def reweighted_moments(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
]: ...
def sample_chain(
    arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.int64, "[m, 1]"],
    arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.int64, "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg4: typing.SupportsFloat | typing.SupportsIndex,
    arg5: typing.SupportsInt | typing.SupportsIndex,
    arg6: typing.SupportsInt | typing.SupportsIndex,
) -> typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, n]"]: ...
def sample_hmc(
    arg0: collections.abc.Callable[
        [typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]],
        tuple[
            typing.SupportsFloat | typing.SupportsIndex | None,
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
        ],
    ],
    arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg3: typing.SupportsInt | typing.SupportsIndex,
    arg4: typing.SupportsInt | typing.SupportsIndex,
    arg5: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"], float, float]: ...
def scaled_likelihood(
    Y: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    covariance: Covariance,
    weight_precision: typing.SupportsFloat | typing.SupportsIndex,
) -> ExactLikelihood: ...
def select_landmarks(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg3: typing.SupportsFloat | typing.SupportsIndex,
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
    arg5: typing.SupportsInt | typing.SupportsIndex,
    arg6: typing.Any,
) -> list[typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]]: ...
def signal_covariance(
    covariance: Covariance,
    X: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def softmax(
    arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def sorted_order(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"]: ...
def spread(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
) -> float: ...
def spread_frames(
    values: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    frames: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    step: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"],
    typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
]: ...
def spread_indices(
    arg0: typing.SupportsInt | typing.SupportsIndex, arg1: typing.SupportsInt | typing.SupportsIndex
) -> typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"]: ...
def squared_distances(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def squared_mmd(
    arg0: Rows,
    arg1: typing.SupportsInt | typing.SupportsIndex,
    arg2: typing.SupportsFloat | typing.SupportsIndex | None,
    arg3: typing.Any,
) -> float: ...
def standardize(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]", "flags.writeable"],
) -> Rows: ...
def steepest_directions(
    arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float64, "[m, n]"],
    arg2: typing.SupportsInt | typing.SupportsIndex,
    arg3: typing.SupportsInt | typing.SupportsIndex,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def subspace_disagreement(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
def sum_term(left: Term, right: Term) -> Term: ...
def take_roots(
    arg0: Rows,
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.int64], "[m, 1]"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg3: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg4: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]", "flags.writeable"],
) -> Rows: ...
def towards_sphere(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.f_contiguous"],
    arg1: typing.SupportsFloat | typing.SupportsIndex,
    arg2: typing.SupportsFloat | typing.SupportsIndex,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def tsne(
    squared_distances: typing.Annotated[
        numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"
    ],
    start: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    perplexity: typing.SupportsFloat | typing.SupportsIndex,
    iterations: typing.SupportsInt | typing.SupportsIndex,
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def weighted_products(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg2: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]"]: ...
def weighted_squares(
    arg0: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, n]", "flags.c_contiguous"],
    arg1: typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"],
) -> typing.Annotated[numpy.typing.NDArray[numpy.float64], "[m, 1]"]: ...
def white_term(*args: float) -> Term: ...

LANDMARK_THRESHOLD: float = 1e-08
