"""Training for the paper models. `detectors.training.loop.train` is the way in."""
