"""Turns a trained model into the form that the runtimes take."""

from __future__ import annotations

import copy
from itertools import pairwise

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from detectors.network import Network
from detectors.paper.model import PaperModel
from detectors.site.vit import AdaptedLinear


def fused_network(model: PaperModel) -> Network:
    """A copy in eval mode, with each BatchNorm folded into the convolution before it, and adapters merged."""
    fused = copy.deepcopy(model).eval().requires_grad_(False)
    for parent in list(fused.modules()):
        if isinstance(parent, AdaptedLinear):
            parent.merge()
        # Every block here, and torchvision's ResNet, declares a BatchNorm right after its convolution.
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, nn.Identity())
    return Network(model.blueprint.info, fused.eval())
