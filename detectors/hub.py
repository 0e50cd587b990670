"""Files from the Hugging Face hub, which is asked only for what its cache lacks."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from detectors.errors import ModelUnavailableError


def hub_folder(model: str, patterns: Sequence[str]) -> Path:
    """The folder that holds the model's files of these patterns."""
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The variable of that name is read only on import.
    with suppress(LocalEntryNotFoundError, ValueError):
        folder = Path(snapshot_download(model, allow_patterns=list(patterns), local_files_only=True))
        if all(any(folder.glob(pattern)) for pattern in patterns):
            return folder
    try:
        return Path(snapshot_download(model, allow_patterns=list(patterns)))
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise ModelUnavailableError(
            f"Cannot download {model} from the Hugging Face hub ({type(error).__name__}). Check the id and "
            f"the network, or copy {constants.HF_HOME} from a machine that has the model."
        ) from error
