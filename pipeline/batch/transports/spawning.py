"""Starting a worker process. Nothing heavy is imported, so that one can load while the run itself does.

`multiprocessing` is not used: forking is unsafe beside threads, and spawning runs a user's script again.
"""

import atexit
import os
import subprocess
import sys

_spares: list[subprocess.Popen[bytes]] = []


def spawn() -> subprocess.Popen[bytes]:
    try:
        return _spares.pop()
    except IndexError:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "pipeline.batch.worker.endpoint"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path or os.curdir for path in sys.path)},
        )


def spawn_ahead() -> None:
    _spares.append(spawn())
    atexit.register(dismiss_spares)


def dismiss_spares() -> None:
    while _spares:
        with _spares.pop() as process:
            process.kill()
