"""Gaussian process latent variable models."""

from kernfold.latent._gplvm import GPLVM
from kernfold.latent._phase import PhaseTransition, phase_transition

__all__ = ["GPLVM", "PhaseTransition", "phase_transition"]
