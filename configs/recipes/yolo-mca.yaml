# yolo-mca and yolov5s. The paper's recipe is unknown, so this is YOLOv5's: the default one.
epochs: 300
