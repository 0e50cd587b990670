"""From a source's settings to its site rule."""

from pipeline.config.settings import SourceSettings
from pipeline.config.site import ActivitySettings
from pipeline.rules.site.activity import Activity
from pipeline.rules.site.area import Area
from pipeline.rules.site.clock import SiteClock
from pipeline.rules.site.diary import Diary
from pipeline.rules.site.safety import Safety
from pipeline.rules.site.visits import Visits
from pipeline.rules.site.watch import SiteRule
from trackers.machines.kinds import Kind, kind_of


def site_rule(source: str, settings: SourceSettings, size: tuple[int, int]) -> SiteRule | None:
    if not (settings.activity or settings.safety):
        return None
    clock, diary, safety = SiteClock(settings.timezone), None, None
    if settings.activity:
        visits = Visits(_visited(settings, size), settings.activity.shortest_visit_s, clock)
        diary = Diary(clock, visits)
    if settings.safety:
        exclusions = [
            (Area(name, zone.pixels(size), zone.forbidden), zone.hours)
            for name, zone in settings.zones.items()
            if zone.forbidden
        ]
        ground = settings.calibration.ground(size) if settings.calibration else None
        safety = Safety(source, settings.safety, exclusions, ground, clock)
    activity = Activity(settings.machines or (), (settings.activity or ActivitySettings()).idle_after_s)
    return SiteRule(activity, diary, safety)


def _visited(settings: SourceSettings, size: tuple[int, int]) -> list[Area]:
    """Zones count trucks, unless they name their own classes. Without any, the whole picture does."""
    trucks = [name for name in settings.machines or () if kind_of(name) is Kind.TRUCK]
    width, height = size
    zones = [Area(name, zone.pixels(size), zone.classes or trucks) for name, zone in settings.zones.items()]
    return zones or [Area("", [(0, 0), (width, 0), (width, height), (0, height)], trucks)]
