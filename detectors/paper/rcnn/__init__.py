"""Faster R-CNN and AT-FFRCNN, assembled from torchvision parts into a graph that can be traced."""
