import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.batch.messages import FilePart
from pipeline.batch.worker import shipping
from pipeline.results.batch import Batch
from pipeline.results.record import SourceRecord

NAMES = ["a.mp4", "history/a/1", "history/a/2"]
CHANGES = st.tuples(st.sampled_from(NAMES), st.sampled_from(["ab", "wb", "remove"]), st.binary(max_size=30))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@given(with_content=st.booleans(), changes=st.lists(CHANGES, max_size=8))
def test_after_each_checkpoint_the_results_folder_has_what_the_worker_has(
    tmp_path_factory, with_content, changes
):
    out, scratch = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("scratch")
    for folder in (out, scratch):
        (folder / "history/a").mkdir(parents=True)
    for name in NAMES[:2]:
        (out / name).write_bytes(b"from an earlier worker")
    earlier = shipping.belongings(out, "a", NAMES[:1], with_content)

    def post(message):
        if isinstance(message, FilePart):
            shipping.receive(message, out)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shipping, "_PART_BYTES", 8)
        shipper = shipping.Shipper(scratch, earlier, post)
        assert len(contents(scratch)) == 2 * with_content
        (scratch / "a.mot.txt").touch()
        for number, (name, change, data) in enumerate(changes):
            if change == "remove":
                (scratch / name).unlink(missing_ok=True)
            else:
                with (scratch / name).open(change) as file:
                    file.write(data)
                os.utime(scratch / name, (number + 1, number + 1))
            shipper.hand_over(Batch([], SourceRecord("a", "a", "a"), checkpoint=b"state"))
            assert contents(out) == contents(scratch)
