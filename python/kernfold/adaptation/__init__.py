"""Domain adaptation: learn from labels in one domain, and predict in another."""

from kernfold.adaptation._alignment import AlignmentClassifier
from kernfold.adaptation._angles import geodesic_flow_kernel, principal_angles
from kernfold.adaptation._domains import NoTargetWarning
from kernfold.adaptation._flow import GeodesicFlowKernel, SampledGeodesicFlow
from kernfold.adaptation._gfk_classifier import GFKClassifier
from kernfold.adaptation._landmark_classifier import LandmarkClassifier
from kernfold.adaptation._landmarks import Landmarks, select_landmarks
from kernfold.adaptation._scaler import DomainScaler
from kernfold.adaptation._shift import mmd, rank_of_domain, subspace_disagreement

__all__ = [
    "AlignmentClassifier",
    "DomainScaler",
    "GFKClassifier",
    "GeodesicFlowKernel",
    "LandmarkClassifier",
    "Landmarks",
    "NoTargetWarning",
    "SampledGeodesicFlow",
    "geodesic_flow_kernel",
    "mmd",
    "principal_angles",
    "rank_of_domain",
    "select_landmarks",
    "subspace_disagreement",
]
