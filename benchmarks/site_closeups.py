"""What close-ups add for distant people: `python -m benchmarks.site_closeups`.

The first seconds of the CCTV clip are set unscaled into a 1080p frame, which leaves its four workers 45 to 65
pixels tall. The reference is model-labelled: the people whom `site` finds in the clip itself.
"""

from itertools import islice

import av
import cv2
import numpy as np
import supervision as sv

from benchmarks.data import DATA, require_data
from detectors.loading import load_detector
from pipeline.analysis.asking import Asker
from pipeline.analysis.models import Model
from pipeline.measure.thumbnail import thumbnail
from pipeline.sources.picture import Picture, View
from trackers.evidence import WEAK

SIZE, LEFT, TOP = (1920, 1080), 640, 364


def main() -> None:
    require_data()
    detector = load_detector("site", allow_int8=True)
    model = Model("site", "", detector, detector.info.confidence)
    detector.min_score = WEAK * model.confidence
    asker, person = Asker(model, SIZE, live=False, may_tile=True), model.class_names.index("person")

    def people(found: sv.Detections) -> np.ndarray:
        assert found.confidence is not None
        return found.xyxy[(found.class_id == person) & (found.confidence > model.confidence)]

    wanted, totals = 0, {"Whole picture only": np.zeros(2, int), "With close-ups": np.zeros(2, int)}
    with av.open(str(DATA / "video/construction_site_cctv.mp4")) as container:
        for frame in islice(container.decode(video=0), 0, 180, 12):
            image = frame.to_ndarray(format="bgr24")
            truth = people(detector.detect([image])[0]) + [LEFT, TOP] * 2
            wide = cv2.copyMakeBorder(image, TOP, TOP, LEFT, LEFT, cv2.BORDER_CONSTANT, value=(120, 120, 120))
            picture = Picture(av.VideoFrame.from_ndarray(wide.astype(np.uint8), format="bgr24"), View(*SIZE))
            question = asker.ask(picture, thumbnail(picture))
            wanted += len(truth)
            for total, found in zip(
                totals.values(), (question.answers[0].result(), question.result()), strict=True
            ):
                matches = sv.box_iou_batch(truth, people(found) * SIZE[0] / question.image.shape[1]) > 0.3
                total += matches.any(axis=1).sum(), (~matches.any(axis=0)).sum()
    model.pool.close()
    for name, (found_count, stray) in totals.items():
        print(f"{name}: {found_count} of {wanted} sightings, and {stray} stray boxes")


if __name__ == "__main__":
    main()
