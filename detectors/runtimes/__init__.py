"""Ways to run a `Network`: OpenVINO on the CPU, torch on a GPU."""
