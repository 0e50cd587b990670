"""Settings: one strict model, filled from YAML, the command line or Python."""
