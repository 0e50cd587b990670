# yolov7-tiny-simam and yolov7-tiny, as in the paper, whose data mixes real and synthetic fog.
epochs: 300
mixup: 0.05
fog: 0.3
