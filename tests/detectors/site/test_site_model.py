from dataclasses import replace
from itertools import islice

import av
import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from detectors.errors import DetectorError, ModelUnavailableError
from detectors.export import compare_candidates
from detectors.families.ultralytics_import import import_ultralytics
from detectors.loading import load_detector
from detectors.paper import compact
from detectors.paper.blueprint import Blueprint
from detectors.paper.build import build_model
from detectors.paper.checkpoint import load_model, save_compact, save_model
from detectors.paper.fuse import fused_network
from detectors.paper.pretrained import DINOV2, weights_file
from detectors.paper.targets import Targets
from detectors.runtimes.openvino_runtime import usual_precisions
from detectors.site.head import Head
from detectors.site.loss import dense_losses
from detectors.site.vit import Vit, from_published
from detectors.site.voting import CANDIDATES, vote
from tests.detectors.families.parity import assert_same_objects


def site_model(*names):
    torch.manual_seed(0)
    return build_model(
        replace(Blueprint.published("site"), class_names=names or ("crane", "person"), size=112)
    )


def targets(*rows):
    table = torch.tensor(rows, dtype=torch.float32).reshape(-1, 6)
    return Targets(
        table[:, :4], table[:, 4].long(), torch.zeros(len(table), dtype=torch.long), table[:, 5] > 0
    )


def test_the_backbone_computes_what_the_published_one_does():
    from transformers import Dinov2Config, Dinov2Model

    try:
        weights = load_file(weights_file(DINOV2))
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    theirs = Dinov2Model.from_pretrained(None, config=config, state_dict=weights).eval()
    ours = Vit(adapted_blocks=0, rank=1)
    ours.load_state_dict(from_published(weights))
    images = torch.rand(1, 3, 56, 84)
    normalised = (images - torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)) / torch.tensor(
        [0.229, 0.224, 0.225]
    ).view(3, 1, 1)
    theirs.layernorm = torch.nn.LayerNorm(384, elementwise_affine=False)
    with torch.no_grad():
        expected = theirs(normalised).last_hidden_state[0, 1:]
        assert torch.allclose(ours(images)[0, -384:].flatten(1).T, expected, atol=1e-3)


@pytest.mark.parametrize("labels", [[(4, 4, 50, 52, 0, 0), (60, 10, 63, 19, 1, 0)], []])
def test_only_the_adapters_and_the_head_learn(labels):
    model = site_model()
    sum(model(torch.rand(2, 3, 56, 84), targets(*labels)).values()).backward()
    for name, weight in model.named_parameters():
        learns = name.startswith("head.") or name.endswith((".up", ".down"))
        assert (weight.grad is not None) == learns, name
        assert not learns or weight.grad.isfinite().all()


def test_an_ignored_region_is_not_taught_as_background_and_a_tiny_object_has_cells():
    cells = Head(1)(torch.rand(1, 1536, 4, 8), torch.rand(1, 3, 56, 112))
    cells = cells._replace(logits=torch.zeros_like(cells.logits, requires_grad=True))
    cells = cells._replace(boxes=cells.places[None, :, :2].repeat(1, 1, 2) + torch.tensor([-4, -4, 4, 4]))
    dense_losses(cells, targets((0, 0, 56, 56, 0, 1), (14, 14, 17, 20, 0, 0)))["class"].backward()
    taught, left = cells.logits.grad[0, :, 0] != 0, cells.places[:, 0] < 56
    assert taught[~left].all()
    assert 1 <= taught[left].sum() <= 4


def test_merging_adapters_changes_no_box():
    model, images = site_model().eval(), torch.rand(1, 3, 84, 112)
    for name, weight in model.named_parameters():
        if name.endswith(".up") or name.startswith("head.classes"):
            torch.nn.init.normal_(weight, std=0.1)
    with torch.no_grad():
        expected = model(images)[0].numpy()
    merged = fused_network(model).module
    assert not [name for name, _ in merged.named_parameters() if name.endswith(".up")]
    assert compare_candidates(expected, merged(images)[0].numpy()).share > 0.95


def test_large_boxes_need_both_views_and_small_ones_only_the_full_view():
    def view(*rows):
        return torch.nn.functional.pad(torch.tensor([rows]), (0, 0, 0, CANDIDATES - len(rows)))

    full = view([0, 0, 200, 200, 0.8, 0], [300, 0, 500, 200, 0.8, 0], [250, 0, 260, 25, 0.8, 1])
    half = view([10, 0, 210, 200, 0.8, 0], [300, 0, 500, 200, 0.8, 1])
    agreed, disputed, small = vote(full, half)[0, :3].tolist()
    assert 5 < agreed[0] < 10 and agreed[4] == pytest.approx(0.8)
    assert disputed[4] < 0.5
    assert small == pytest.approx([250, 0, 260, 25, 0.8, 1])


def test_classes_that_both_models_have_keep_their_outputs():
    source, model = site_model("crane", "person"), site_model("person", "roller", "dozer")
    torch.nn.init.normal_(source.head.classes[1].weight)
    model.copy_classes(source)
    assert torch.equal(model.head.classes[1].weight[0], source.head.classes[1].weight[1])
    assert model.head.classes[1].weight[1:].abs().max() < 0.1


def test_a_compact_checkpoint_leaves_out_the_hubs_weights_and_checks_them(tmp_path, monkeypatch):
    model = site_model()
    hub = {name: weight.data.clone() for name, weight in model.named_parameters() if not weight.requires_grad}
    monkeypatch.setattr(compact, "backbone_weights", lambda _: hub)
    model.backbone["trunk"].summary.data += 1  # No longer the hub's, so it must be kept.
    save_model(tmp_path / "full", model)
    save_compact(tmp_path / "full", tmp_path / "small")
    (tmp_path / "full").unlink()
    assert (tmp_path / "small").stat().st_size < 4e6
    loaded = load_model(tmp_path / "small").state_dict()
    for name, weight in model.state_dict().items():
        assert np.abs((loaded[name] - weight).numpy()).max() <= weight.abs().max() / 250, name

    hub["backbone.trunk.positions"] += 1
    with pytest.raises(DetectorError, match="not the one that the model was trained on"):
        load_model(tmp_path / "small")


@pytest.mark.parametrize("name", ["site", "at-ffrcnn"])
def test_the_shipped_weights_find_an_excavator_and_a_truck(name, shared):
    try:
        detector = load_detector(name, "torch", "cpu")
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    assert detector.class_names == ("excavator", "dump_truck", "wheel_loader", "person")
    with av.open(str(shared / "video/construction_excavator_truck.mp4")) as container:
        frame = next(islice(container.decode(video=0), 875, None))
    found = detector.detect([frame.to_ndarray(format="bgr24")])[0]
    assert {"excavator", "dump_truck"} <= set(found.data["class_name"])


def test_in_eight_bits_it_finds_the_same_people():
    if "int8" not in usual_precisions():
        pytest.skip("int8 is not used on this CPU")
    try:
        exact = load_detector("site", "torch", "cpu", min_score=0.2)
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    rounded = load_detector("site", "openvino", min_score=0.2, allow_int8=True)
    if rounded.runtime != "openvino-int8":
        pytest.skip("its int8 form fails the accuracy check on this CPU")
    photo = cv2.imread(str(import_ultralytics().utils.ASSETS / "bus.jpg"))
    assert_same_objects(rounded.detect([photo])[0], exact.detect([photo])[0], 0.48, iou=0.8, score=0.1)
