# yolov4-csatt and yolov4-tiny, as in the paper.
epochs: 120
accumulate_to: 1
sum_over_batch: false

small_set:
  loss_gains: {}        # this loss already stresses objectness and classes
