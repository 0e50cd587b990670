"""The chart of a run's losses and validation scores."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from detectors.training.record import Record


def save_curves(path: Path, record: Record) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(record.settings["architecture"])
    losses, scores = figure.subplots(1, 2, sharex=True)
    steps = [point.step for point in record.losses]
    for name in record.losses[0].terms if record.losses else ():
        values = [point.terms[name] for point in record.losses]
        if any(values):  # a lone class has no class loss
            losses.plot(steps, values, label=name, marker="." if len(steps) < 20 else None)
    losses.set(title="Training loss", xlabel="step", yscale="log")
    steps = [point.step for point in record.validations]
    for label, field in (("AP50", "ap50"), ("AP75", "ap75"), ("AP", "ap")):
        scores.plot(steps, [getattr(point, field) for point in record.validations], marker="o", label=label)
    scores.set(title="Validation", xlabel="step", ylim=(0, 1.02))
    for axes in (losses, scores):
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend()
    figure.savefig(path, dpi=110)
