# Machine hours and near-misses from a fixed camera on a construction site. It runs unedited:
#
#     scenewatch run clip.mp4 -c configs/construction-site.yaml
#
# Coordinates are pixels, or fractions of the picture where all lie between 0 and 1.
# docs/sites.md describes every key. This is a monitoring aid, not a safety device.

model: site

# Where days begin and working hours apply. Without it, this computer's own time zone.
# timezone: Europe/London

# Working, travelling or idle for each machine, as events and in machines.csv and visits.csv.
activity:
  idle_after_s: 4      # Shorter pauses are part of the work.

# Someone on foot too near a machine that is working or travelling, with a snapshot and a clip.
safety:
  distance_m: 3
  # Outside these, people and moving machines raise after_hours.
  # working_hours:
  #   mon-fri: 07:00-18:00
  #   sat: 08:00-13:00
  #   2027-12-24: closed

# zones:
#   loading_bay:       # Each truck's stay here is a row of visits.csv.
#     points: [[0.5, 0.5], [1, 0.5], [1, 1], [0.5, 1]]
#   trench:
#     points: [[0, 0.7], [0.3, 0.7], [0.3, 1], [0, 1]]
#     forbidden: [person, dump_truck]

# Four or more points on level ground, no three in a row, replace estimated distances with measured ones.
# calibration:
#   - {pixel: [210, 650], metres: [0, 0]}
#   - {pixel: [1050, 650], metres: [20, 0]}
#   - {pixel: [880, 330], metres: [20, 25]}
#   - {pixel: [390, 330], metres: [0, 25]}

# masks:
#   public_road: [[0, 0], [1, 0], [1, 0.15], [0, 0.15]]
