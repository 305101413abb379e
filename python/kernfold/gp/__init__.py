"""Gaussian processes: covariance functions, likelihoods and regression."""

from kernfold.gp._likelihood import ExactLikelihood
from kernfold.gp._linear import Linear

__all__ = ["ExactLikelihood", "Linear"]
