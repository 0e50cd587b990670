"""An evaluation, as printed in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from detectors.evaluation.report import Report


def print_report(report: Report) -> None:
    scores, overall = report.scores, report.overall
    figures = ("Boxes", "AP", "AP50", "AP75", "Precision", "Recall")
    table = Table(
        Column("Class", overflow="fold"),
        *(Column(name, justify="right", no_wrap=True) for name in figures),
        box=box.SIMPLE_HEAD,
    )
    for name, own in scores.classes.items():
        point = report.per_class[name]
        table.add_row(
            Text(name),
            str(own.boxes),
            *map(_figure, (own.ap, own.ap50, own.ap75, point.precision, point.recall)),
        )
    table.add_section()
    boxes = sum(own.boxes for own in scores.classes.values())
    totals = (scores.ap, scores.ap50, scores.ap75, overall.precision, overall.recall)
    table.add_row("All", str(boxes), *map(_figure, totals), style="bold")
    Console().print(table)

    print("AP by size:", ", ".join(f"{size} {_figure(ap)}" for size, ap in scores.sizes.items()))
    print(f"Precision and recall are at score {overall.threshold:g} and IoU 0.5.")
    if report.suggested:
        print(
            f"Suggested threshold: {report.suggested.threshold:g} (the best F1, {report.suggested.f1:.3f})."
        )
    else:
        print("No detection is right, so no threshold can be suggested.")
    if report.unscored:
        print(f"Not scored, since the model has no such class (see --map): {', '.join(report.unscored)}")


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
