"""Kernel methods that find hidden low-dimensional structure."""

from kernfold._native import show_config

__version__ = "0.1.0"

__all__ = [
    "show_config",
]
