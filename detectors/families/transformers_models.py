"""Detectors from transformers: DETR, RT-DETR, D-FINE and their relatives."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from detectors.errors import DetectorError
from detectors.network import ModelInfo, Network


class _Candidates(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, model: nn.Module, processor: Any, has_background_class: bool) -> None:
        super().__init__()
        self.model = model
        self.has_background_class = has_background_class
        mean, deviation = (
            (processor.image_mean, processor.image_std) if processor.do_normalize else (0.0, 1.0)
        )
        self.register_buffer("mean", torch.tensor(mean).reshape(1, -1, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).reshape(1, -1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        output = self.model(pixel_values=(images - self.mean) / self.deviation)
        logits, boxes = output.logits.float(), output.pred_boxes.float()  # (B, Q, K), (B, Q, 4)
        probabilities = logits.softmax(-1)[..., :-1] if self.has_background_class else logits.sigmoid()
        scores, classes = probabilities.max(dim=-1)
        x, y, half_width, half_height = boxes[..., 0], boxes[..., 1], boxes[..., 2] / 2, boxes[..., 3] / 2
        height, width = images.shape[2:]
        corners = [(x - half_width) * width, (y - half_height) * height]
        corners += [(x + half_width) * width, (y + half_height) * height]
        return torch.stack([*corners, scores, classes.float()], dim=-1)


def load_network(folder: Path) -> Network:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        model = transformers.AutoModelForObjectDetection.from_pretrained(
            folder, trust_remote_code=False, dtype=torch.float32
        )
    except Exception as error:  # Each architecture and weight format has its own errors.
        raise DetectorError(
            f"{folder} does not hold a transformers object detector ({str(error).splitlines()[0][:120]}). "
            "Give a DETR, RT-DETR or D-FINE model with its preprocessor_config.json."
        ) from error

    model.eval().requires_grad_(False)
    class_count = model.config.num_labels
    size = dict(processor.size)
    side = size.get("height") or 224
    has_background_class = model(pixel_values=torch.zeros(1, 3, side, side)).logits.shape[-1] > class_count
    info = ModelInfo(
        class_names=tuple(model.config.id2label.get(index, "N/A") for index in range(class_count)),
        size=size.get("height") or size.get("longest_edge") or 1333,
        short_side=size.get("shortest_edge"),
        stride=1,
        fit="square" if size.get("height") else "pad",
        nms_iou=None,
        # Softmax heads are far surer of themselves than those trained with focal loss.
        confidence=0.8 if has_background_class else 0.45,
        resizable=model.config.model_type == "detr",
    )
    return Network(info, _Candidates(model, processor, has_background_class).eval())
