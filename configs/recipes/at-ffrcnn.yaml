# at-ffrcnn and faster-rcnn. The optimiser is the paper's; it gives no schedule.
epochs: 20
batch: 4
accumulate_to: 1
sum_over_batch: false
rate: 0.005
decay: steps
warmup_epochs: 1
momentum: 0.9
nesterov: false
pretrained: true

mosaic: 0.0
scale: 0.0
shift: 0.0
hue: 0.0
saturation: 0.0
brightness: 0.0

small_set:
  batch: 2
  loss_gains: {}
  optimiser: adamw
  rate: 0.0001
  decay: cosine
  scale: 0.3
  shift: 0.1
  saturation: 0.4
  brightness: 0.3
