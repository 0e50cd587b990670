# Counts traffic on a fixed road camera. It runs unedited:
#
#     scenewatch run clip.mp4 -c configs/road.yaml
#
# Coordinates are pixels, or fractions of the picture where all lie between 0 and 1.

classes: [car, truck, bus, motorcycle, bicycle, person]

lines:
  # Across the picture, low enough that vehicles are large and apart. Move it to cross your road.
  road:
    points: [[0, 0.65], [1, 0.65]]
    classes: [car, truck, bus, motorcycle, bicycle]
    # directions: {down: inbound, up: outbound}

# zones:
#   hard_shoulder:
#     points: [[0.8, 0.4], [0.9, 0.4], [1, 1], [0.85, 1]]
#     dwell_s: 20

# masks:
#   car_park: [[0, 0], [0.3, 0], [0.3, 0.3], [0, 0.3]]
