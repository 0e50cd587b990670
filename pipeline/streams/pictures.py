"""Pictures for the frames that wait for their tracks to settle."""

from collections.abc import Callable, Generator

from pipeline.sources.frame import Frame
from pipeline.sources.picture import Picture

LOOK_AHEAD_BYTES = 300_000_000


class WaitingPictures:
    """Holds pictures up to a byte limit. Past it, as with 4K, a second decoder follows behind instead."""

    def __init__(self, byte_limit: int, decode_again: Callable[[], Generator[Frame, None, None]]) -> None:
        self._room = byte_limit
        self._decode_again = decode_again
        self._second_pass: Generator[Frame, None, None] | None = None

    def hold(self, frame: Frame) -> None:
        if frame.picture is not None:
            if self._second_pass is None and frame.picture.byte_count <= self._room:
                self._room -= frame.picture.byte_count
            else:
                frame.picture = None

    def take(self, frame: Frame) -> Picture | None:
        if frame.picture is not None:
            self._room += frame.picture.byte_count
            return frame.picture
        self._second_pass = self._second_pass or self._decode_again()
        return next((again.picture for again in self._second_pass if again.index == frame.index), None)

    def close(self) -> None:
        if self._second_pass is not None:
            self._second_pass.close()
