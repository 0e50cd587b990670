"""One source's visibility and health over time."""

import numpy as np

from pipeline.measure.conditions import Band, Conditions, Health
from pipeline.measure.observer import Look
from pipeline.measure.sight.debounce import Debounced
from pipeline.measure.sight.faults import fault_of
from pipeline.measure.sight.freeze import FreezeWatch
from pipeline.measure.sight.reading import Reading, read
from pipeline.measure.sight.timeline import Timeline
from pipeline.measure.sight.views import KnownView, pattern_of
from pipeline.measure.sight.visibility import ClearView, is_bright, judge
from pipeline.measure.thumbnail import grey_range
from pipeline.sources.picture import Picture

_THICK = ("poor", "severe")
_FOG = ("reduced", *_THICK)

_JUDGE_EVERY_S = 0.95
_STILL_READ_EVERY_S = 4.5
_LONGEST_STEP_S = 5.0
_FAULT_WAIT_S = 2.5
_FROZEN_WAIT_S = 6.5
_RECOVERY_WAIT_S = 1.5
_THICK_FOG_WAIT_S = 0.9
_BAND_WAIT_S = 2.5
_SETTLED_S = 5.0
"""How long a new view must hold before the camera is `online` again, and the view is remembered."""
_RETURN_EVERY_S = 10.0
_MOST_VIEWS = 8


class Monitor:
    def __init__(self) -> None:
        self.timeline = Timeline()
        self._judged_s: float | None = None
        self._reading: tuple[float, Reading] | None = None
        self._changed = False
        self._fault: Health = "online"
        self._seen: tuple[Band, float] = ("unknown", 0.0)
        self._freeze = FreezeWatch()
        self._view: KnownView | None = None
        self._earlier_views: list[KnownView] = []
        self._views_seen = 1
        self._return_due_s = 0.0
        self._band: Debounced[Band] = Debounced("unknown")
        self._health: Debounced[Health] = Debounced("online")
        self._frozen = Debounced(False)
        self._astray = Debounced(False)

    @property
    def foggy(self) -> bool:
        """Thick fog counts at once, without the wait that keeps the band steady."""
        return self._seen[0] in _THICK or (self._band.value in _FOG and self._seen[0] in _FOG)

    def look(self, look: Look, picture: Picture) -> None:
        time_s = look.time_s
        self._changed |= look.changed
        first = self._judged_s is None
        since_s = 1.0 if self._judged_s is None else time_s - self._judged_s
        self._freeze.look(look)
        if look.earlier is None:  # Only unbroken footage can show a freeze.
            self._frozen = Debounced(False)
        if since_s < _JUDGE_EVERY_S and not look.cut:
            return
        self._judged_s, step_s = time_s, min(since_s, _LONGEST_STEP_S)
        if not self._reading or self._needs_reading(time_s - self._reading[0]):
            read_s = min(time_s - self._reading[0], _LONGEST_STEP_S) if self._reading else step_s
            self._reading, self._changed = (time_s, read(look.thumbnail, grey_range(picture))), False
            self._examine(time_s, self._reading[1], max(read_s, 1e-3))
        suspect = self._freeze.is_suspect(self._reading[1], step_s)
        self._frozen.offer(suspect, time_s, _FROZEN_WAIT_S if suspect else _RECOVERY_WAIT_S / 2)
        self._update_health(time_s)
        self._update_band(time_s, first)
        number = self._view.number if self._view else 0
        self.timeline.add(time_s, Conditions(self._band.value, self._seen[1], self._health.value, number))

    def _needs_reading(self, age_s: float) -> bool:
        unsettled = self._fault == "moved" or self._health.value == "moved"
        return self._changed or unsettled or age_s >= _STILL_READ_EVERY_S

    def _examine(self, time_s: float, reading: Reading, step_s: float) -> None:
        pattern, view = pattern_of(reading), self._view
        likeness = view.compare(pattern) if view else "same"
        thick = self._band.value in _THICK
        self._fault = fault_of(
            reading, likeness, view.sharpness if view else 0.0, thick and self._health.value != "blocked"
        )
        clear = view.clear if view and self._fault != "moved" else ClearView()
        band, score = judge(reading, clear, self._band.value)
        # A white cover cannot be told from a white-out, so that alone keeps its band.
        if self._fault in ("dark", "blurred") or (self._fault == "blocked" and not is_bright(reading)):
            band = "unknown"
        self._seen = band, round(score, 4)

        if view and self._fault == "moved" and band == "severe" and view.clear.detail:
            self._fault = "online"  # Too little shows to say where the camera points.
        if self._fault == "online" and likeness == "same":
            self._view = view or KnownView.of(0, reading)
            self._view.learn(reading, pattern, step_s)
        self._follow_view(time_s, reading, pattern)

    def _follow_view(self, time_s: float, reading: Reading, pattern: np.ndarray) -> None:
        left_s = self._astray.offer(self._fault == "moved", time_s, _FAULT_WAIT_S)
        # A view may have been left only because the light changed, and then shows again without a cut.
        may_return = self._earlier_views and self._fault == "online" and time_s >= self._return_due_s
        if self._view is None or (left_s is None and not may_return):
            return
        self._astray, self._return_due_s = Debounced(False), time_s + _RETURN_EVERY_S
        candidates = self._earlier_views if left_s is not None else self._earlier_views[:1]
        found = next((view for view in candidates if view.is_shown_by(pattern)), None)
        if left_s is None and (found is None or found.number > self._view.number):
            return
        if found is None:
            found, self._views_seen = KnownView.of(self._views_seen, reading), self._views_seen + 1
        kept = [view for view in self._earlier_views if view is not found]
        if self._view.seen_s >= _SETTLED_S or self._view.number == 0:
            kept.append(self._view)
        kept.sort(key=lambda view: view.number != 0)  # The first view, which shapes are drawn on, stays.
        self._earlier_views = kept[:1] + kept[1:][1 - _MOST_VIEWS :]
        self._view, self._fault = found, "online"
        health: Health = "online" if found.number == 0 else "moved"
        self._health = Debounced(health)
        self.timeline.revise(time_s if left_s is None else left_s, view=found.number, health=health)

    def _update_health(self, time_s: float) -> None:
        health = self._fault
        if self._frozen.value and health not in ("dark", "blocked"):
            health, wait_s = "frozen", 0.0
        elif health == "moved":  # Declared together with the new view's number.
            health, wait_s = self._health.value, 0.0
        elif health != "online":
            wait_s = _FAULT_WAIT_S
        elif self._health.value == "moved":
            wait_s = _SETTLED_S
        else:
            wait_s = 0.0 if self._health.value == "frozen" else _RECOVERY_WAIT_S
        settling = self._health.value == "moved"
        since_s = self._health.offer(health, time_s, wait_s)
        if since_s is not None and not settling:
            self.timeline.revise(since_s, health=health)

    def _update_band(self, time_s: float, first: bool) -> None:
        band, score = self._seen
        sudden = band in _THICK and self._band.value in ("clear", "reduced")
        wait_s = 0.0 if first else _THICK_FOG_WAIT_S if sudden else _BAND_WAIT_S
        if (since_s := self._band.offer(band, time_s, wait_s)) is not None:
            self.timeline.revise(since_s, band=band, score=score)
