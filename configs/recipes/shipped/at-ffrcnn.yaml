# The weights that `--model at-ffrcnn` loads. docs/models/site.md has the commands.
classes:
  excavator: Excavator
  dump_truck: dump truck
  wheel_loader: wheel loader
  person: Person
ignore: [machinery]
backbone_weights: coco
frozen_stages: 4
size: 288
samples: 64
crops: [224, 256, 192, 288]
zoom: [0.45, 1.2]
epochs: 10
batch: 4
optimiser: muon
rate: 0.001
warmup_epochs: 0.5
weight_decay: 0.05
hue: 0.02
fade_steps: 0
plain_steps: 0
validations: 1    # only at the end, so the validation pictures do not choose the weights
