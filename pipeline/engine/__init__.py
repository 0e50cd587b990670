"""The one engine behind the command line and the Python API."""
