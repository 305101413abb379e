"""Kernel methods that find hidden low-dimensional structure."""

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
from kernfold.latent import GPLVM

__version__ = "0.1.0"

__all__ = [
    "GPLVM",
    "AlignmentClassifier",
    "DomainScaler",
    "GFKClassifier",
    "GPRegressor",
    "GeodesicFlowKernel",
    "LandmarkClassifier",
    "SampledGeodesicFlow",
    "show_config",
]
