"""Errors that users can fix. Each message is one line with the cause and the remedy."""


class DetectorError(Exception):
    """A model, data set or device cannot be used as asked."""


class ModelUnavailableError(DetectorError):
    """A model's name is valid, but its weights could not be downloaded."""
