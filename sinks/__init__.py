"""Events, frame results, and everything that leaves the process."""
