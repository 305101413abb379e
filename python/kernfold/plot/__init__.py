"""Pictures of fitted models. Each function draws on `ax`, or on a new figure, and returns the axes.

This needs matplotlib, which comes with kernfold's `plot` extra.
"""

from kernfold.plot._adaptation import disagreement, domains, principal_angles
from kernfold.plot._curves import phase_transition, regression, relevance
from kernfold.plot._decoded import decoded_grid, explorer
from kernfold.plot._embedding import clusters, embedding
from kernfold.plot._skeleton import animation, skeleton

__all__ = [
    "animation",
    "clusters",
    "decoded_grid",
    "disagreement",
    "domains",
    "embedding",
    "explorer",
    "phase_transition",
    "principal_angles",
    "regression",
    "relevance",
    "skeleton",
]
