# Two cameras, left running. Put in your own addresses, then:
#
#     export CAMERA_PASSWORD='...'
#     scenewatch probe north -c configs/cameras.yaml    # Saves a still to read coordinates from.
#     scenewatch run -c configs/cameras.yaml
#
# docs/cameras.md and docs/evidence.md describe every key.

sources:
  - name: north
    input: rtsp://admin:${CAMERA_PASSWORD}@north.example:554/stream1
    classes: [car, truck, bus, motorcycle]
    lines:
      road: [[0, 0.65], [1, 0.65]]

  - name: gate
    input: http://admin:${CAMERA_PASSWORD}@gate.example/video.mjpg
    classes: [person]
    # model: yolo11s
    zones:
      entrance:
        points: [[0.3, 0.4], [0.7, 0.4], [0.8, 1], [0.2, 1]]
        dwell_s: 30

evidence:
  snapshots: [zone_enter, dwell]
  clips: [dwell, camera]
  pre_roll_s: 5
  post_roll_s: 5

# For all the cameras together. The oldest file goes first.
media_cap: 10GB

# Annotated recording. Every frame is drawn and encoded, which costs CPU.
# video: true
# segment_s: 600

# For rtsps:// and https:// cameras with certificates of their own.
# camera_tls:
#   ca_file: cameras.pem

# kafka: localhost:9092
