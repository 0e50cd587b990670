"""The precision-recall plot and the confusion matrix."""

import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from detectors.evaluation.report import Report

_NAMED_CURVES = 10
_MATRIX_CLASSES = 25


def save_plots(report: Report, folder: Path) -> None:
    # Class names are plain text: `$` starts no formula, and a letter that the font lacks is no news.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _precision_recall(report).savefig(folder / "precision_recall.png", dpi=120)
        _confusion(report).savefig(folder / "confusion_matrix.png", dpi=120)


def _precision_recall(report: Report) -> Figure:
    figure = Figure((9, 5.5), layout="constrained")
    axes = figure.subplots()
    recall = np.linspace(0, 1, 101)
    commonest = sorted(report.scores.classes.items(), key=lambda item: -item[1].boxes)
    mean = np.mean([own.precision for _, own in commonest], axis=0)
    entries = {
        f"Mean, AP50 {report.scores.ap50:.3f}": axes.plot(recall, mean, "k", linewidth=2.5, zorder=3)[0]
    }
    for name, own in commonest[:_NAMED_CURVES]:
        entries[f"{_short(name)} {own.ap50:.3f} (n={own.boxes})"] = axes.plot(
            recall, own.precision, linewidth=1.2
        )[0]
    for _, own in commonest[_NAMED_CURVES:]:
        line = axes.plot(recall, own.precision, "0.85", linewidth=0.6, zorder=1)[0]
        entries[f"{len(commonest) - _NAMED_CURVES} rarer classes"] = line
    point = report.overall
    (marker,) = axes.plot(point.recall, point.precision, "ko", mfc="white", markersize=8, zorder=4)
    entries[f"All boxes, at score {point.threshold:g}"] = marker
    axes.set(
        xlabel="Recall",
        ylabel="Precision",
        xlim=(0, 1.01),
        ylim=(0, 1.02),
        title="Precision and recall at IoU 0.5",
    )
    axes.grid(alpha=0.2)
    figure.legend(entries.values(), entries.keys(), loc="outside right upper", frameon=False)
    return figure


def _confusion(report: Report) -> Figure:
    counts, names = _busiest_classes(report.confusion, report.class_names)
    side = 4 + 0.3 * len(names)
    figure = Figure((side + 1, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="Share of the row", shrink=0.7)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(counts)), [*names, "(missed)"], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(counts)), [*names, "(false alarm)"])
    axes.set(
        xlabel="Detected", ylabel="True", title=f"Boxes at score {report.overall.threshold:g} and IoU 0.5"
    )
    return figure


def _busiest_classes(counts: np.ndarray, names: tuple[str, ...]) -> tuple[np.ndarray, list[str]]:
    """The matrix without unused classes, and with the rarest summed where there are too many to read."""
    activity = (counts.sum(axis=0) + counts.sum(axis=1))[:-1]
    ranked = np.argsort(-activity, kind="stable")[: np.count_nonzero(activity)]
    groups = [[index] for index in ranked[:_MATRIX_CLASSES]]
    labels = [_short(names[index]) for index in ranked[:_MATRIX_CLASSES]]
    if len(rest := ranked[_MATRIX_CLASSES:]):
        groups.append(list(rest))
        labels.append(f"({len(rest)} others)")
    groups.append([len(names)])
    return np.array([[counts[np.ix_(rows, columns)].sum() for columns in groups] for rows in groups]), labels


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}…"
