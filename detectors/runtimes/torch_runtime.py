"""Inference with torch: on a GPU, batched, channels-last and in half precision, all on the device."""

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms

from detectors.cores import core_limit
from detectors.network import Network
from detectors.runtimes.base import MAX_DETECTIONS, PAD_GREY, NetworkDetector, Padding

_DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}


def limit_threads() -> None:
    """torch does not see a container's quota."""
    if limit := core_limit():
        torch.set_num_threads(min(limit, torch.get_num_threads()))


class TorchDetector(NetworkDetector):
    def __init__(
        self, network: Network, device: str = "cpu", min_score: float | None = None, precision: str = "auto"
    ) -> None:
        super().__init__(network.info, min_score)
        self._device = torch.device(device)
        limit_threads()
        on_gpu = self._device.type == "cuda"
        if precision == "auto":
            precision = "f16" if on_gpu else "f32"
        self._dtype = _DTYPES[precision]
        self.runtime = f"torch-{self._device.type}-{precision}"
        self.batch_size = 16 if on_gpu else 1
        self._module = network.module.to(self._device)
        # Only the heavy layers are narrowed: anchors and box arithmetic need the full precision.
        for layer in self._module.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                layer.to(self._dtype).to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def _run(self, pictures: list[np.ndarray], padding: Padding) -> list[np.ndarray]:
        batch = torch.from_numpy(np.stack(pictures)).to(self._device)  # (B, H, W, BGR)
        batch = nn.functional.pad(batch.flip(-1), (0, 0, *padding), value=PAD_GREY)
        batch = batch.permute(0, 3, 1, 2).float() / 255  # (B, RGB, H, W), channels-last in memory
        with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
            candidates = self._module(batch).float()
        rows, owners = self._select(candidates)
        return [rows[owners == index][:MAX_DETECTIONS] for index in range(len(pictures))]

    def _select(self, candidates: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The whole batch's final rows, best first, and the picture that each belongs to."""
        owners, places = (candidates[..., 4] > self.min_score).nonzero(as_tuple=True)
        rows = candidates[owners, places]
        if self.info.nms_iou is None:
            kept = rows[:, 4].argsort(descending=True)
        else:
            groups = owners * len(self.class_names) + rows[:, 5].long()
            # Doubles, because NMS keeps groups apart by adding large offsets to their boxes.
            kept = batched_nms(rows[:, :4].double(), rows[:, 4].double(), groups, self.info.nms_iou)
        return rows[kept].cpu().numpy(), owners[kept].cpu().numpy()
