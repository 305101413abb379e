"""Gaussian process latent variable models."""

from kernfold.latent._bayesian import BayesianGPLVM
from kernfold.latent._gpdm import GPDM
from kernfold.latent._gplvm import GPLVM
from kernfold.latent._phase import PhaseTransition, phase_transition
from kernfold.latent._posing import PoseResult
from kernfold.latent._scaled import ScaledGPLVM

__all__ = [
    "GPDM",
    "GPLVM",
    "BayesianGPLVM",
    "PhaseTransition",
    "PoseResult",
    "ScaledGPLVM",
    "phase_transition",
]
