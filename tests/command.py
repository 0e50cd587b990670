"""The real command line in a process of its own, with the colour detector in place of a model."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path


@contextmanager
def started(*arguments, file_limit=None, patience_s=200, **variables):
    """With a `file_limit`, writing fails past that many bytes of any file, as on a full disk."""
    command = [sys.executable, "-m", "tests.command", str(file_limit), str(patience_s), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], env=os.environ | variables, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(*arguments, **options):
    """Its status, output and log."""
    with started(*arguments, **options) as process:
        output, log = process.communicate()
    return process.returncode, output, log


def _main():
    from pipeline.cli.main import main
    from sinks.delivery import dispatch

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    file_limit, dispatch.PATIENCE_S = sys.argv.pop(1), float(sys.argv.pop(1))
    if sys.argv[1] == "run":
        from pipeline.engine import run
        from pipeline.streams import file_stream
        from tests.footage import ColourDetector

        run.Run = partial(run.Run, detector=ColourDetector())
        if "CHECKPOINT_EVERY_S" in os.environ:
            file_stream.CHECKPOINT_EVERY_S = float(os.environ["CHECKPOINT_EVERY_S"])
    if file_limit != "None":
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(file_limit), int(file_limit)))
    main()


if __name__ == "__main__":
    _main()
