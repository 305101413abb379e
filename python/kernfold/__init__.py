"""Kernel methods that find hidden low-dimensional structure."""

from kernfold._native import show_config
from kernfold.adaptation import DomainScaler, GeodesicFlowKernel, GFKClassifier, SampledGeodesicFlow

__version__ = "0.1.0"

__all__ = [
    "DomainScaler",
    "GFKClassifier",
    "GeodesicFlowKernel",
    "SampledGeodesicFlow",
    "show_config",
]
