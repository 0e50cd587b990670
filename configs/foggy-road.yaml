# A fixed road camera that is often in fog. It runs unedited:
#
#     scenewatch run clip.mp4 -c configs/foggy-road.yaml
#
# It is road.yaml with a picture of every change in what the camera can see, so that a blind camera
# is never taken for an empty road. docs/visibility.md and docs/roads.md say what is measured.

classes: [car, truck, bus, motorcycle, bicycle, person]

lines:
  # Fog hides the far road first, so keep the line near the camera.
  road:
    points: [[0, 0.65], [1, 0.65]]
    classes: [car, truck, bus, motorcycle, bicycle]

# Each interval states its visibility, and the time in which the camera could not see.
traffic:
  interval_s: 60

incidents:
  stopped_s: 10
  congestion_s: 15
  # speed_limit_kmh: 80    # Reports speeding. It needs a calibration, as in road.yaml.

evidence:
  snapshots: [visibility, camera]    # As well as the incidents' own.

# A camera that starts in fog learns little of the road, so it is worth drawing.
# carriageways:
#   inbound:
#     points: [[0.52, 1], [0.51, 0.35], [0.56, 0.35], [1, 1]]
#     direction: down
