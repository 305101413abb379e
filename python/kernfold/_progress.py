"""The one progress bar that `verbose=True` shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[int, float | None], None]


@contextmanager
def progress(label: str, total: int | None, verbose: bool | int) -> Iterator[Report]:
    """Give a function to call with the steps done so far and the objective, if there is one."""
    if not verbose:
        yield lambda done, objective: None
        return
    from tqdm.auto import tqdm  # Looking for a notebook is too slow to do on import.

    with tqdm(total=total, desc=label) as bar:

        def report(done: int, objective: float | None) -> None:
            if objective is not None:
                bar.set_postfix_str(f"objective {objective:.6g}", refresh=False)
            bar.update(done - bar.n)

        yield report
        bar.total = bar.n  # Work that converged early is complete.
