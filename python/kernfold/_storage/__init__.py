"""Saved models: one ZIP file of JSON and arrays, which loads without running anything it names."""

from kernfold._storage._archive import load, save

__all__ = ["load", "save"]
