"""What a run needs of its workers, and what it tells them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from detectors.runtimes.base import NetworkDetector
from detectors.weights import find_weights
from pipeline.analysis.models import FALLBACK_MODEL, Model, Models
from pipeline.batch.messages import Brief
from pipeline.config.settings import Settings
from pipeline.errors import UsageError
from pipeline.streams.stream import RunContext


@dataclass(frozen=True)
class Demand:
    context: RunContext
    models: Models
    used: Mapping[str | None, Model]
    """The files' models, by the names that their settings give."""
    files: int | None
    """Those with work to do. Unknown for a watched folder."""
    alone: bool
    """Whether the run has a single source, which a crash could take nothing else from."""
    with_cameras: bool = False

    @property
    def settings(self) -> Settings:
        return self.context.settings

    @property
    def own_detector(self) -> Model | None:
        return next((m for m in self.used.values() if not isinstance(m.detector, NetworkDetector)), None)

    @property
    def batch_size(self) -> int:
        return max((getattr(model.detector, "batch_size", 1) for model in self.used.values()), default=1)

    @property
    def weights(self) -> dict[str | None, Path]:
        return {
            name: find_weights(name or model.name).path
            for name, model in self.used.items()
            if isinstance(model.detector, NetworkDetector)
        }

    def sealed_brief(self, slots: int, cores: int, device: str, with_weights: bool = False) -> bytes:
        """For a worker in another process, without the secrets that it has no use for."""
        import cloudpickle

        unneeded = dict.fromkeys(("kafka", "webhook")) | {"sources": [], "device": device}
        context = replace(
            self.context,
            settings=self.settings.model_copy(update=unneeded),
            out=self.context.out.absolute(),
            stop=None,  # type: ignore[arg-type]
            hand_over=None,  # type: ignore[arg-type]
        )
        own, default = self.own_detector, self.used.get(None)
        brief = Brief(
            context,
            own.detector if own else None,
            FALLBACK_MODEL if default and default.name == FALLBACK_MODEL else None,
            {
                name: (f"{self.used[name].digest}/{path.name}", path.read_bytes())
                for name, path in self.weights.items()
                if with_weights and path.is_file()
            },
            cores,
            slots,
            logging.getLogger("pipeline").getEffectiveLevel(),
        )
        try:
            return cloudpickle.dumps(brief)
        except Exception as error:  # Each kind of object refuses in its own way.
            raise UsageError(
                f"Your detector or rules cannot be sent to a worker process ({error}). "
                "Make them picklable, or leave out workers and ray."
            ) from error
