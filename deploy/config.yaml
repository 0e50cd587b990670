# A starting point for the systemd unit and the compose file.

sources:
  - name: gate
    input: ${CAMERA_URL}

classes: [car, truck, bus, motorcycle, bicycle, person]

lines:
  road: [[0, 0.65], [1, 0.65]]

# kafka: localhost:9092
# retention_days: 90
