# pam-yolo and yolov3. The paper gives no recipe, only that its loss settles after 100 epochs.
epochs: 150
hue: 0.0                # thermal images are grey
saturation: 0.0

small_set:
  batch: 4
  rate: 0.001
