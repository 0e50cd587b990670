"""Five published detectors, their baselines and their ablations. Importing this loads no torch."""
