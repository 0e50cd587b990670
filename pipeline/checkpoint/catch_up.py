"""Getting back to the frame after a checkpoint, with proof that it is the same footage."""

import logging
from collections.abc import Callable, Generator
from typing import NamedTuple, get_args

from pipeline.checkpoint.saved import Saved, proof_of
from pipeline.errors import SourceError
from pipeline.sources.files import Reach
from pipeline.sources.footage import Footage, Place
from pipeline.sources.frame import Frame
from sinks.checkpoint import CheckpointError

log = logging.getLogger(__name__)


class CaughtUp(NamedTuple):
    frames: Generator[Frame, None, None]
    """From the first that has not been analysed."""
    place: Place
    reach: Reach


def catch_up(footage: Footage, saved: Saved, new_viewer: Callable[[], Callable[[Frame], None]]) -> CaughtUp:
    """Frames that were analysed before are shown to a viewer, of which each attempt gets a new one."""
    if saved.ending and not footage.paths[saved.place.progress.position].exists():
        footage.progress = saved.ending.progress
        return CaughtUp(footage.frames(saved.ending), saved.ending, "seek")
    cause = None
    for reach in get_args(Reach):
        frames = footage.frames(saved.place, reach)
        try:
            _replay(frames, saved, new_viewer())
        except (CheckpointError, SourceError) as error:
            frames.close()
            cause = error
            log.debug("The checkpoint was not reached by %r: %s.", reach, error)
        else:
            return CaughtUp(frames, saved.place, reach)
    raise CheckpointError(str(cause).rstrip("."))


def _replay(frames: Generator[Frame, None, None], saved: Saved, view: Callable[[Frame], None]) -> None:
    proved = False
    for frame in frames:
        if frame.index == saved.proof[0]:
            proved = frame.picture is not None and proof_of(frame) == saved.proof
        view(frame)
        if frame.index + 1 >= saved.next_index:
            if proved:
                return
            break
    raise CheckpointError("the footage no longer decodes to the same frames")
