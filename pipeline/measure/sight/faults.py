"""What is wrong with one picture, if anything."""

from pipeline.measure.conditions import Health
from pipeline.measure.sight.reading import Reading
from pipeline.measure.sight.views import Likeness
from pipeline.measure.sight.visibility import is_bright

_DARK_LEVEL = 24
_LEAST_STRUCTURE = 0.45
_CLEAR_STRUCTURE = 1.5
"""With less, there are too few edges to tell whether they are sharp."""
_BLURRED, _SOFT = 0.125, 0.2


def fault_of(reading: Reading, likeness: Likeness, usual_sharpness: float, in_fog: bool) -> Health:
    if reading.highlights < _DARK_LEVEL:
        return "dark"
    soft = reading.sharpness < max(_BLURRED, min(_SOFT, usual_sharpness / 2))
    # Encoders smooth what fog has dimmed, so softness counts only where there are still shadows.
    if soft and reading.structure > _CLEAR_STRUCTURE and reading.shadows > 0.3 and likeness != "covered":
        return "online" if in_fog else "blurred"
    if likeness == "covered" and not (in_fog and is_bright(reading)):
        return "blocked"
    if reading.structure < _LEAST_STRUCTURE and not usual_sharpness and not is_bright(reading):
        return "blocked"
    return "moved" if likeness == "other" and reading.structure >= _LEAST_STRUCTURE else "online"
