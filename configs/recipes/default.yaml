# What every model trains with, unless its own recipe says otherwise.
# Override any value with `scenewatch train --set NAME=VALUE`, or with a file like this one and `--recipe`.

classes: {}             # the classes to learn, each with its names in the data: {machine: [dozer, roller]}
ignore: []              # classes in the data whose boxes are taught as neither object nor background
keep_classes: false     # with --init: keep its classes that the data lacks, labelled by that model

size: null              # input size; null is the paper's
epochs: 300
min_steps: 0            # more epochs are added to reach this many steps, unless you set the length yourself
batch: 16               # over all devices
accumulate_to: 64       # images for each step of the optimiser
replays: 0              # site on one device: extra steps for its head, on recent batches, after each step
sum_over_batch: true    # multiply the loss by the images in a step, as YOLOv5 and YOLOv7 do
loss_gains: {}          # extra factors by the loss term's name, such as {class: 2}

optimiser: sgd          # or adamw, or muon: Muon for convolutions and wide linear layers, and AdamW for the rest
rate: 0.01
final_rate: 0.01        # as a share of `rate`, where the cosine ends
decay: cosine           # or steps: times 0.33 after each quarter of the run
warmup_epochs: 3
momentum: 0.937
nesterov: true
weight_decay: 0.0005    # on the weights of convolutions and linear layers only
ema: 0.9999             # the saved weights are a moving average; 0 turns that off
mixed_precision: true   # where the processor has instructions for it

pretrained: false       # R-CNNs and site: start the backbone from the hub's weights
frozen_stages: 1        # of a pretrained ResNet's four
backbone_rate: 1.0      # as a share of `rate`, for a pretrained backbone

crops: []               # sides of square views around objects, taken in turn instead of whole pictures
zoom: [0.5, 1.5]        # the range of their scale; mosaic, mixup, scale and shift do not apply to them
blur: 0.0               # the probability that one is blurred

mosaic: 1.0             # probabilities
mixup: 0.0
flip: 0.5
fog: 0.0
scale: 0.5              # largest changes, as shares
shift: 0.1
hue: 0.015
saturation: 0.7
brightness: 0.4
fade_steps: 1000        # augmentation fades out over this many steps,
plain_steps: 300        # and this many last steps have none

validations: 20         # at most, spread evenly over the run

# The papers' recipes need tens of thousands of steps. Under 5,000 training images, these values apply on top.
small_set:
  min_steps: 2000
  batch: 8
  accumulate_to: 1
  loss_gains: {objectness: 4, class: 8}
  optimiser: muon
  rate: 0.002
  momentum: 0.9
  weight_decay: 0.05
