"""Warnings that point at the user's own line."""

import inspect
import warnings

# The user's call may reach ours through a pipeline or a search.
_LIBRARIES = {"kernfold", "sklearn", "joblib", "contextlib"}


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest caller outside the libraries, however deep this call is."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            break
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
