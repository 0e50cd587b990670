"""Many files at once: on threads, worker processes or a Ray cluster."""
