"""The four YOLO families: a body each, and one head, one loss and three assigners for all."""
