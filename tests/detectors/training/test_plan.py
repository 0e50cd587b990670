import pytest

from detectors.errors import DetectorError
from detectors.paper.catalogue import ARCHITECTURES
from detectors.training.plan import make_plan
from detectors.training.recipe import resolve_settings
from tests.detectors.training.scenes import write_scenes


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "site"])
def test_large_sets_get_the_papers_optimiser_and_small_ones_a_faster_one(job, name):
    switches, large = resolve_settings(job(name, settings={}), small_set=False)
    assert switches == ARCHITECTURES[name].switches
    assert (large.optimiser, large.rate) == ("sgd", 0.005 if "rcnn" in name else 0.01)
    assert resolve_settings(job(name), small_set=True)[1].optimiser == ("adamw" if "rcnn" in name else "muon")


def test_the_users_settings_beat_their_file_which_beats_the_shipped_recipe(job, tmp_path):
    (tmp_path / "own.yaml").write_text("rate: 3e-4\nflip: 0.1\nsimam: false\nsmall_set: {fog: 0.9}\n")
    switches, recipe = resolve_settings(job(recipe=tmp_path / "own.yaml", flip=0.2), small_set=True)
    assert (recipe.rate, recipe.flip, recipe.fog, recipe.mixup, switches.simam) == (
        3e-4,
        0.2,
        0.9,
        0.05,
        False,
    )


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("yolo9", {}, "Choose one of: pam-yolo"),
        ("yolo-mca", {"simam": True}, "no setting 'simam'. Switches: .*mca_attn"),
        ("yolo-mca", {"mca_attn": "eca"}, "mca_attn cannot be 'eca'. .*'cbam'"),
        ("yolo-mca", {"rate": float("nan")}, "rate cannot be nan"),
        ("yolo-mca", {"size": 10}, "size cannot be 10"),
        ("at-ffrcnn", {"backbone": "vgg16"}, "needs neck=none"),
        ("yolo-mca", {"classes": ("blue",)}, "no class 'blue'. Use one of: red, green"),
    ],
)
def test_mistakes_are_named(job, name, changes, message):
    with pytest.raises(DetectorError, match=message):
        make_plan(job(name, **changes))


@pytest.mark.parametrize("text", ["- a list", "rate: [", "small_set: 3"])
def test_a_broken_recipe_file_is_named(job, tmp_path, text):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(DetectorError, match=r"own\.yaml"):
        make_plan(job(recipe=tmp_path / "own.yaml"))


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({}, 2000),
        ({"settings": {"epochs": 7, "batch": 4}}, 14),
        ({"epochs": 3}, 6),
        ({"epochs": 3, "steps": 4}, 4),
        ({"epochs": 4, "accumulate_to": 16}, 2),
        ({"minutes": 1}, None),
        ({"minutes": 1, "epochs": 3}, 6),
    ],
)
def test_length(job, changes, steps):
    assert make_plan(job(**changes)).max_steps == steps


def test_size_and_batch_fit_the_model_and_the_data(job):
    plan = make_plan(job("pam-yolo", size=160, batch=64), devices=3)
    assert (plan.blueprint.size, plan.batch) == (192, 9)


def test_classes_can_be_narrowed(job):
    everything, green = make_plan(job()).dataset, make_plan(job(classes=("Green",))).dataset
    assert green.class_names == ("green",)
    for before, after in zip(everything.val, green.val, strict=True):
        assert after.class_ids.tolist() == [0]
        assert after.boxes.tolist() == before.boxes[before.class_ids == 1].tolist()


@pytest.mark.parametrize(
    ("count", "sizes", "said"), [(8, (8, 8), "on the training"), (50, (40, 10), "holding out")]
)
def test_a_missing_val_split_is_made_and_reported(job, tmp_path, caplog, count, sizes, said):
    dataset = make_plan(job(data=write_scenes(tmp_path / "data", count, val=False))).dataset
    assert (len(dataset.train), len(dataset.val)) == sizes
    assert len({*dataset.train, *dataset.val}) == count
    assert said in caplog.text


def test_a_set_without_a_train_split_is_refused(job, tmp_path):
    data = write_scenes(tmp_path / "data")
    (data / "data.yaml").write_text("val: images\nnames: [red, green]\n")
    with pytest.raises(DetectorError, match="train split"):
        make_plan(job(data=data))


def test_a_recipe_may_be_written_as_people_type_it(job, tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("optimiser: AdamW\nbox_loss: GIoU\nclasses: [red]\nignore: green\ncrops: 64\n")
    plan = make_plan(job(recipe=recipe))
    assert (plan.recipe.optimiser, plan.blueprint.switches.box_loss) == ("adamw", "giou")
    assert (plan.dataset.class_names, plan.recipe.ignore, plan.recipe.crops) == (("red",), ("green",), (64,))
    recipe.write_text("rate: 0.1\nepochs: 3\nrate: 0.01\n")
    with pytest.raises(DetectorError, match=r"recipe\.yaml:3: 'rate' is given twice"):
        make_plan(job(recipe=recipe))
