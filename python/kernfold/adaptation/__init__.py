"""Domain adaptation: learn from labels in one domain, and predict in another."""

from kernfold.adaptation._angles import geodesic_flow_kernel, principal_angles
from kernfold.adaptation._domains import NoTargetWarning
from kernfold.adaptation._flow import GeodesicFlowKernel, SampledGeodesicFlow
from kernfold.adaptation._gfk_classifier import GFKClassifier
from kernfold.adaptation._scaler import DomainScaler

__all__ = [
    "DomainScaler",
    "GFKClassifier",
    "GeodesicFlowKernel",
    "NoTargetWarning",
    "SampledGeodesicFlow",
    "geodesic_flow_kernel",
    "principal_angles",
]
