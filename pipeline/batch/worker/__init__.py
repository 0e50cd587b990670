"""What runs inside a worker, wherever that is."""
