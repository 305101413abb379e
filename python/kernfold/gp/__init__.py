"""Gaussian processes: covariance functions, likelihoods and regression."""

from kernfold.gp._bound import VariationalBound
from kernfold.gp._gap import GeneralizationGap, generalization_gap
from kernfold.gp._likelihood import ExactLikelihood
from kernfold.gp._linear import Linear
from kernfold.gp._regressor import GPRegressor

__all__ = [
    "ExactLikelihood",
    "GPRegressor",
    "GeneralizationGap",
    "Linear",
    "VariationalBound",
    "generalization_gap",
]
