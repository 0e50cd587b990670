# site. Only the adapters and the head learn, from crops that are far smaller than the input.
epochs: 16
min_steps: 600
batch: 6
replays: 3
accumulate_to: 1
sum_over_batch: false
optimiser: muon
rate: 0.002
backbone_rate: 0.4
warmup_epochs: 1
momentum: 0.9
weight_decay: 0.05
pretrained: true
keep_classes: true

crops: [196, 224, 252, 196, 224, 336]
zoom: [0.3, 1.3]
blur: 0.2
hue: 0.04
saturation: 0.6
fade_steps: 0
plain_steps: 0
validations: 4

small_set:
  min_steps: 600
  batch: 6
  loss_gains: {}
