"""The errors of each way to learn a GPDM on held-out walks, and those of posing."""

import numpy as np
from motion import motions, walks

from kernfold.latent import GPDM, ScaledGPLVM

TRIALS = walks.TRAINING + walks.HELD_OUT
ROWS = dict(zip(TRIALS, map(walks.fifty_features, motions(TRIALS, 4)), strict=True))
# Training walks, and those to fill in or continue.
KNOWN = [(walks.TRAINING, walks.HELD_OUT)]
STRANGERS = [([t for t in walks.TRAINING if t != out], [out]) for out in walks.TRAINING]


def gap_errors(splits, filler):
    """For frames 10 to 40 of each walk's first 50."""
    errors = []
    for training, held_out in splits:
        fill = filler(training)
        for truth in (ROWS[trial][:50] for trial in held_out):
            errors.append(walks.rms((fill(walks.with_gap(truth)) - truth)[walks.GAP]))
    return errors


def fit(training, **options):
    sequences = [ROWS[trial] for trial in training]
    return GPDM(random_state=0, **options).fit(np.vstack(sequences), [*map(len, sequences)])


def interpolate(gapped):
    frames, seen = np.arange(len(gapped)), ~np.isnan(gapped[:, 0])
    return np.transpose([np.interp(frames, frames[seen], column[seen]) for column in gapped.T])


def report(name, filler, extra=""):
    known, strangers = gap_errors(KNOWN, filler), gap_errors(STRANGERS, filler)
    print(
        f"{name}: gaps {np.mean(known):.2f}, unseen walker {np.mean(strangers):.2f} "
        f"{np.round(strangers, 2)}{extra}",
        flush=True,
    )


def report_model(**options):
    model = fit(walks.TRAINING, **options)
    misses, inside, gap_inside = [], [], []
    for rows in (ROWS[trial] for trial in walks.HELD_OUT):
        varies = rows.std(axis=0) > 1e-6
        mean, std = model.forecast(30, return_std=True, history=rows[:50])
        misses.append(walks.rms(mean - rows[50:80]))
        inside.append((np.abs(mean - rows[50:80]) < 1.645 * std)[:, varies])
        mean, std = model.impute(walks.with_gap(rows[:50]), return_std=True)
        gap_inside.append((np.abs(mean - rows[:50]) < 1.645 * std)[walks.GAP, varies])
    own = [
        walks.rms(GPDM(random_state=0, **options).fit(rows[:-25]).forecast(25) - rows[-25:])
        for rows in ROWS.values()
    ]
    report(
        str(options),
        lambda training: (model if training is walks.TRAINING else fit(training, **options)).impute,
        f", a walk's own end {np.mean(own):.2f}, "
        f"next 30 frames {np.mean(misses):.2f}; the 90% bands hold {np.mean(gap_inside):.0%} "
        f"in gaps and {np.mean(inside):.0%} in forecasts",
    )


if __name__ == "__main__":
    report("linear interpolation", lambda training: interpolate)
    report("best window", lambda trials: lambda X: walks.best_window(map(ROWS.get, trials), X))
    for learning in ("balanced", "map", "fixed", "two-stage"):
        report_model(learning=learning)
    report_model(order=2)
    for training, step, held_out in [
        (["35_02"], 2, ["35_01", "35_07"]),
        (["07_01"], 2, ["07_02"]),
        (walks.TRAINING, 4, ["35_01", "35_07"]),
        (walks.TRAINING, 4, ["07_02"]),
        *((training, 4, held_out) for training, held_out in STRANGERS),
    ]:
        errors = walks.posing_errors(
            ScaledGPLVM(), motions(training, step), motions(held_out, step)
        )
        shown = [f"{name} {far:.3f}, {angle:.2f}" for name, (far, angle) in errors.items()]
        print(f"posing {held_out} from {training} (distance, degrees):", "; ".join(shown))
