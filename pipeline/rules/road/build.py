"""From a source's settings to its road rules."""

from collections.abc import Sequence

from pipeline.config.settings import SourceSettings
from pipeline.rules.lines import LineRule
from pipeline.rules.protocol import Rule
from pipeline.rules.road.crossing_speeds import CrossingSpeeds
from pipeline.rules.road.speeds import Speedometer
from pipeline.rules.road.traffic import TrafficRule
from pipeline.rules.road.watch import IncidentRule


def road_rules(settings: SourceSettings, lines: Sequence[LineRule], size: tuple[int, int]) -> list[Rule]:
    """The lines, with whatever the settings add to them. Where they add nothing, just the lines."""
    speedometer = Speedometer(settings.calibration.ground(size)) if settings.calibration else None
    rules: list[Rule] = [speedometer] if speedometer else []
    for line in lines:
        counter: Rule = CrossingSpeeds(line, speedometer) if speedometer else line
        if settings.traffic:
            counter = TrafficRule(line, counter, settings.traffic.interval_s, speedometer is not None)
        rules.append(counter)
    if settings.incidents:
        rules.append(IncidentRule(settings.incidents, settings.carriageways, speedometer))
    return rules
