"""The endless stream of training batches. Each depends only on the seed and its place in the stream."""

from __future__ import annotations

import functools
import itertools
import signal
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from detectors.cores import usable_cores
from detectors.paper.targets import Targets
from detectors.runtimes.base import PAD_GREY
from detectors.training.augmentation import Augmenter
from detectors.training.crops import Cropper
from detectors.training.pictures import Labelled, Pictures
from detectors.training.plan import Plan
from detectors.training.team import Team

CACHE_BYTES = 2 * 2**30


class Batch(NamedTuple):
    images: Tensor
    """(B, H, W, 3) RGB uint8, which is a quarter of the size to move to a GPU."""
    targets: Targets


def stream_batches(
    plan: Plan, team: Team, first_step: int, strength_at: Callable[[int], float], workers: int | None = None
) -> Iterator[Batch]:
    """This process's share of each pass, from `first_step` on."""
    if workers is None:  # on a CPU, workers would only take cores from the network
        workers = 0 if team.device.type == "cpu" else min(8, usable_cores() // team.size)

    def orders() -> Iterator[tuple[range, float]]:
        for number in itertools.count(first_step * plan.passes_per_step):
            places = range(number * plan.batch + team.rank, (number + 1) * plan.batch, team.size)
            yield places, strength_at(number // plan.passes_per_step)

    maker = _BatchMaker(plan, CACHE_BYTES // max(workers, 1))
    pin = team.device.type == "cuda"
    yield from DataLoader(
        maker,
        None,
        sampler=orders(),
        num_workers=workers,
        pin_memory=pin,
        worker_init_fn=_start_worker,
        multiprocessing_context="spawn" if workers else None,  # OpenCV's threads do not survive a fork
    )


def collate(pictures: list[Labelled]) -> Batch:
    height, width, _ = np.max([picture.image.shape for picture in pictures], axis=0)
    images = np.full((len(pictures), height, width, 3), PAD_GREY, np.uint8)
    for slot, (image, _) in zip(images, pictures, strict=True):
        slot[: image.shape[0], : image.shape[1]] = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    labels = torch.from_numpy(np.concatenate([picture.labels for picture in pictures]))
    image_ids = torch.repeat_interleave(torch.tensor([len(picture.labels) for picture in pictures]))
    targets = Targets(labels[:, :4].contiguous(), labels[:, 4].long(), image_ids, labels[:, 5] > 0)
    return Batch(torch.from_numpy(images), targets)


class _BatchMaker(Dataset[Batch]):
    def __init__(self, plan: Plan, cache_bytes: int) -> None:
        pictures = Pictures(plan.dataset.train, plan.blueprint.info, cache_bytes)
        self._augment = Augmenter(pictures, plan.recipe, plan.blueprint)
        self._sides = plan.recipe.crops
        self._crop = (
            Cropper(plan.dataset.train, pictures, self._augment, plan.recipe) if self._sides else None
        )
        self._batch = plan.batch
        self._count = len(pictures)
        self._seed = plan.job.seed

    def __getitem__(self, order: tuple[range, float]) -> Batch:
        places, strength = order
        pictures = []
        for place in places:
            rng = np.random.default_rng([self._seed, 1, place])
            if self._crop:
                pictures.append(
                    self._crop(self._sides[place // self._batch % len(self._sides)], strength, rng)
                )
                continue
            epoch, position = divmod(place, self._count)
            index = int(_shuffled(self._seed, epoch, self._count)[position])
            pictures.append(self._augment(index, strength, rng))
        return collate(pictures)


@functools.lru_cache(2)
def _shuffled(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


def _start_worker(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer saves first, then ends its workers
    cv2.setNumThreads(0)
