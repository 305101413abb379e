"""Gaussian process latent variable models."""

from kernfold.latent._augmenter import GPLVMAugmenter
from kernfold.latent._bayesian import BayesianGPLVM
from kernfold.latent._discriminative import DiscriminativeGPLVM
from kernfold.latent._gpdm import GPDM
from kernfold.latent._gplvm import GPLVM
from kernfold.latent._linear_classifier import SupervisedLinearGPLVM
from kernfold.latent._linear_regressor import SupervisedLinearGPLVMRegressor
from kernfold.latent._phase import PhaseTransition, phase_transition
from kernfold.latent._posing import PoseResult
from kernfold.latent._scaled import ScaledGPLVM
from kernfold.latent._warped import WarpedMixture

__all__ = [
    "GPDM",
    "GPLVM",
    "BayesianGPLVM",
    "DiscriminativeGPLVM",
    "GPLVMAugmenter",
    "PhaseTransition",
    "PoseResult",
    "ScaledGPLVM",
    "SupervisedLinearGPLVM",
    "SupervisedLinearGPLVMRegressor",
    "WarpedMixture",
    "phase_transition",
]
