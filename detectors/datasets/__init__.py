"""Labelled pictures in YOLO, COCO or Pascal VOC form, read and checked."""

from detectors.datasets.loading import load_dataset
from detectors.datasets.problems import DatasetError, Problem
from detectors.datasets.samples import Dataset, Sample

__all__ = ["Dataset", "DatasetError", "Problem", "Sample", "load_dataset"]
