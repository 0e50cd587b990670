"""Keeps a run's results: validates on time, and writes weights, charts and the state to resume from."""

from __future__ import annotations

import time
from collections.abc import Mapping
from statistics import fmean

import supervision as sv

from detectors.datasets import Sample
from detectors.evaluation.scoring import score
from detectors.network import ModelInfo
from detectors.paper.checkpoint import save_model
from detectors.paper.tensor_file import write_tensors
from detectors.preview import Shown, places_shown, save_preview
from detectors.training.clock import Clock
from detectors.training.curves import save_curves
from detectors.training.display import Display
from detectors.training.learner import Learner
from detectors.training.plan import Plan
from detectors.training.record import LossPoint, Record, Validation
from detectors.training.run_folder import RunFolder
from detectors.training.schedule import Schedule
from detectors.training.validation import predict

RESUME_KEY = "scenewatch_resume"
SAVE_EVERY_S = 30.0
FEWEST_STEPS_BETWEEN_VALIDATIONS = 50
LOSS_POINTS = 200


class Keeper:
    def __init__(
        self, plan: Plan, record: Record, learner: Learner, schedule: Schedule, clock: Clock, display: Display
    ) -> None:
        self._plan = plan
        self._record = record
        self._learner = learner
        self._schedule = schedule
        self._clock = clock
        self._display = display
        self._folder = RunFolder(plan.job.out)
        self._recent_losses: list[Mapping[str, float]] = []
        self._save_at = time.monotonic() + SAVE_EVERY_S
        self._affordable_at = 0.0
        self._folder.write_record(record)

    def after_step(self, terms: Mapping[str, float]) -> None:
        self._display.advance(self._schedule, terms)
        if terms:
            self._recent_losses.append(terms)
        if len(self._recent_losses) >= max(self._schedule.total_steps / LOSS_POINTS, 5):
            self._note_losses()
        if self._schedule.progress < 1:
            if self._validation_is_due():
                self._validate()
            if time.monotonic() >= self._save_at:
                self.save_state()

    def save_state(self) -> None:
        started = time.monotonic()
        schedule = self._schedule
        header = {
            "step": schedule.step,
            "time_share": schedule.time_share,
            "seconds": self._clock.elapsed,
            "anchors": self._learner.model.anchors,
        }
        write_tensors(self._folder.resume, self._learner.state(), RESUME_KEY, header)
        self._write_record()
        # A large model on a slow disk saves less often, so that saving stays under 3% of the time.
        self._save_at = time.monotonic() + max(SAVE_EVERY_S, 35 * (time.monotonic() - started))

    def finish(self) -> None:
        latest = self._validate()
        save_model(self._folder.last, self._learner.average.model, self._provenance(latest))
        self._record.finished = True
        self._write_record()
        self._folder.resume.unlink(missing_ok=True)

    def _validation_is_due(self) -> bool:
        schedule, done = self._schedule, self._record.validations
        interval = max(
            schedule.total_steps / self._plan.recipe.validations,
            schedule.steps_per_epoch,
            FEWEST_STEPS_BETWEEN_VALIDATIONS,
        )
        since, left = schedule.step - (done[-1].step if done else 0), schedule.total_steps - schedule.step
        return since >= interval and left >= interval / 2 and time.monotonic() >= self._affordable_at

    def _validate(self) -> Validation:
        started = time.monotonic()
        record, model, samples = self._record, self._learner.average.model, self._plan.dataset.val
        device = next(model.parameters()).device
        detections = predict(model, samples, device, self._learner.dtype)
        scores = score(samples, detections, model.blueprint.class_names)
        latest = Validation(step=self._schedule.step, ap=scores.ap, ap50=scores.ap50, ap75=scores.ap75)
        record.validations.append(latest)
        if record.best is None or latest.fitness >= record.best.fitness:
            record.best = latest
            save_model(self._folder.best, model, self._provenance(latest))
            shown = [
                _shown(samples[i], detections[i], model.blueprint.info) for i in places_shown(len(samples))
            ]
            save_preview(self._folder.predictions, shown)
        self._note_losses()
        self._write_record()
        save_curves(self._folder.curves, record)
        self._display.say(
            f"{self._schedule.progress:4.0%}  step {latest.step}  "
            f"epoch {self._schedule.epoch:.1f}  AP50 {latest.ap50:.3f}  AP {latest.ap:.3f}"
            + ("  best" if record.best is latest else "")
        )
        if self._plan.job.minutes:  # only then may the clock decide anything: other runs are repeatable
            spent = time.monotonic() - started
            self._clock.closing_s = 1.5 * spent
            self._affordable_at = time.monotonic() + 20 * spent
        return latest

    def _note_losses(self) -> None:
        if recent := self._recent_losses:
            terms = {name: fmean(point[name] for point in recent) for name in recent[0]}
            self._record.losses.append(LossPoint(step=self._schedule.step, terms=terms))
            recent.clear()

    def _write_record(self) -> None:
        record = self._record
        record.steps, record.seconds = self._schedule.step, round(self._clock.elapsed, 1)
        record.images = record.steps * self._plan.images_per_step
        self._folder.write_record(record)

    def _provenance(self, validation: Validation) -> dict[str, object]:
        return validation.model_dump() | {
            "recipe": self._plan.recipe.model_dump(),
            "seed": self._plan.job.seed,
            "model_labelled_data": self._plan.dataset.model_labelled,
        }


def _shown(sample: Sample, found: sv.Detections, info: ModelInfo) -> Shown:
    """With the boxes that `run` would keep."""
    assert found.confidence is not None and found.class_id is not None
    sure = found.confidence >= info.confidence
    class_ids, scores = found.class_id[sure], found.confidence[sure]
    captions = [f"{info.class_names[i]} {score:.2f}" for i, score in zip(class_ids, scores, strict=True)]
    return Shown(sample.path, found.xyxy[sure], class_ids, captions, sample.boxes)
