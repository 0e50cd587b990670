"""`site`: DINOv2 with low-rank adapters and a dense head, which learns from a few hundred pictures."""
