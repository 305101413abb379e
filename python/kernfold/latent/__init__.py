"""Gaussian process latent variable models."""

from kernfold.latent._gplvm import GPLVM

__all__ = ["GPLVM"]
