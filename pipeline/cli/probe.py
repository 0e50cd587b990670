"""`scenewatch probe`: what a source really sends, or why it sends nothing."""

import json
import tempfile
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.errors import SourceError, UsageError


def probe(
    source: Annotated[str, Argument(help="A camera's URL, a file, or the name of a source in the config.")],
    config: Annotated[
        Path | None, Option("--config", "-c", help="A config, for its sources and camera_tls.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new JPEG file for the still, or a folder.", show_default="NAME-grid.jpg")
    ] = None,
    seconds: Annotated[float, Option(min=0.1, max=600, help="How much video to watch.")] = 4.0,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Report a source's codec, size and real frame rate, and save a still with a coordinate grid."""
    from pipeline.config.loading import load_settings
    from pipeline.planning.inputs import find_inputs
    from pipeline.probe.grid import gridded_jpeg
    from pipeline.probe.survey import survey_camera, survey_file
    from pipeline.sources.object_store import StoredObject
    from sinks.errors import writing

    settings = load_settings(config)
    named = [listed for listed in settings.sources if listed.name == source]
    settings = (
        settings.model_copy(update={"sources": named})
        if named
        else load_settings(config, {"sources": [source]})
    )
    found, *others = find_inputs(settings)
    if others:
        raise UsageError(f"{source} is {len(others) + 1} files. Probe one at a time.")
    still = _new_still(out or Path(), found.name)
    try:
        if isinstance(found.location, Path):
            survey = survey_file(found.location, seconds)
        elif isinstance(found.location, StoredObject):
            with tempfile.TemporaryDirectory(prefix="scenewatch-") as scratch:
                survey = survey_file(found.location.download(Path(scratch)), seconds)
        else:
            survey = survey_camera(found.location, settings.camera_tls, seconds)
    except SourceError as error:
        raise SourceError(f"{found.shown}: {error}") from None
    with writing(still):
        still.parent.mkdir(parents=True, exist_ok=True)
        still.write_bytes(gridded_jpeg(survey.picture))

    view, rate, keyframes_s = survey.picture.view, survey.rate, survey.keyframe_interval_s
    if as_json:
        findings = {"input": found.shown, "codec": survey.codec, "width": view.width, "height": view.height}
        measured = {"rate": rate, "keyframe_interval_s": keyframes_s, "pace": survey.pace}
        rounded = {key: value and round(value, 2) for key, value in measured.items()}
        print(json.dumps(findings | rounded | {"still": str(still)}))
        return
    print(f"Source     {found.shown}\nCodec      {survey.codec}\nSize       {view.width}x{view.height}")
    if rate:
        print(f"Rate       {rate:.1f} frames a second, measured")
        print(
            "Keyframes  "
            + (f"every {keyframes_s:.2f} s" if keyframes_s else "further apart than was watched")
        )
    if survey.pace:
        print(
            f"Warning    only {survey.pace:.2f} s of video arrives each second. Lower the camera's bit rate."
        )
    print(f"Still      {still}")


def _new_still(out: Path, name: str) -> Path:
    if out.suffix.lower() not in (".jpg", ".jpeg"):
        if out.suffix and not out.is_dir():
            raise UsageError(f"The still is a JPEG. Give --out a folder, or a name such as {out.stem}.jpg.")
        paths = (out / f"{name}-grid{f'-{number}' * (number > 1)}.jpg" for number in count(1))
        return next(path for path in paths if not path.exists())
    if out.exists():
        raise UsageError(f"{out} exists. Remove it, or give another --out.")
    return out
