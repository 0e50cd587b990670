"""Cameras: connecting, staying current, and coming back after every kind of outage."""
