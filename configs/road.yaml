# Counts traffic and reports incidents on a fixed road camera. It runs unedited:
#
#     scenewatch run clip.mp4 -c configs/road.yaml
#
# Coordinates are pixels, or fractions of the picture where all lie between 0 and 1.
# docs/roads.md describes every key.

classes: [car, truck, bus, motorcycle, bicycle, person]

lines:
  # Across the picture, low enough that vehicles are large and apart. Move it to cross your road.
  road:
    points: [[0, 0.65], [1, 0.65]]
    classes: [car, truck, bus, motorcycle, bicycle]
    # directions: {down: inbound, up: outbound}

# Flow, occupancy and mean speed at each line, as events and in traffic.csv.
traffic:
  interval_s: 60

# stopped, wrong_way, congestion and pedestrian, each with a snapshot.
incidents:
  stopped_s: 10        # Raise both above the longest red phase where traffic lights are in view.
  congestion_s: 15
  # speed_limit_kmh: 100    # Reports speeding. It needs the calibration below.

# The road and its direction are learnt from the traffic. Drawn, they hold from the first frame,
# and nothing outside them raises an incident. Include the hard shoulder.
# carriageways:
#   outbound:
#     points: [[0, 1], [0.45, 0.35], [0.5, 0.35], [0.48, 1]]
#     direction: up
#   inbound:
#     points: [[0.52, 1], [0.51, 0.35], [0.56, 0.35], [1, 1]]
#     direction: down

# Four or more points on the road, no three in a row, give every crossing a speed.
# calibration:
#   - {pixel: [310, 690], metres: [0, 0]}
#   - {pixel: [560, 690], metres: [3.65, 0]}
#   - {pixel: [605, 400], metres: [3.65, 36]}
#   - {pixel: [530, 400], metres: [0, 36]}

# zones:
#   hard_shoulder:
#     points: [[0.8, 0.4], [0.9, 0.4], [1, 1], [0.85, 1]]
#     dwell_s: 20

# masks:
#   car_park: [[0, 0], [0.3, 0], [0.3, 0.3], [0, 0.3]]
