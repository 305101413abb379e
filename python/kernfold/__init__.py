"""Kernel methods that find hidden low-dimensional structure."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernfold._native import show_config
from kernfold.adaptation import (
    AlignmentClassifier,
    DomainScaler,
    GeodesicFlowKernel,
    GFKClassifier,
    LandmarkClassifier,
    SampledGeodesicFlow,
)
from kernfold.gp import GPRegressor
from kernfold.latent import (
    GPDM,
    GPLVM,
    BayesianGPLVM,
    DiscriminativeGPLVM,
    GPLVMAugmenter,
    ScaledGPLVM,
    SupervisedLinearGPLVM,
    SupervisedLinearGPLVMRegressor,
    WarpedMixture,
)

if TYPE_CHECKING:
    from kernfold._storage import load, save

__version__ = "0.3.0"

__all__ = [
    "GPDM",
    "GPLVM",
    "AlignmentClassifier",
    "BayesianGPLVM",
    "DiscriminativeGPLVM",
    "DomainScaler",
    "GFKClassifier",
    "GPLVMAugmenter",
    "GPRegressor",
    "GeodesicFlowKernel",
    "LandmarkClassifier",
    "SampledGeodesicFlow",
    "ScaledGPLVM",
    "SupervisedLinearGPLVM",
    "SupervisedLinearGPLVMRegressor",
    "WarpedMixture",
    "load",
    "save",
    "show_config",
]


def __getattr__(name: str) -> Any:
    """Import what needs matplotlib, pooch or more of scikit-learn only when it is used."""
    if name in ("load", "save"):
        return getattr(import_module("kernfold._storage"), name)
    if name in ("datasets", "motion", "plot"):
        return import_module(f"kernfold.{name}")
    raise AttributeError(f"module 'kernfold' has no attribute {name!r}")
