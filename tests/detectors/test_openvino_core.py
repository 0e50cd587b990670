import subprocess
import sys

SCRIPT = """
import signal, threading
from detectors.runtimes.openvino_import import openvino_core

signal.signal(signal.SIGINT, lambda *_: print("handled"))
cores = [openvino_core()]
cores[0].get_property("CPU", "FULL_DEVICE_NAME")
dropping = threading.Thread(target=cores.clear)
dropping.start()
dropping.join()
signal.raise_signal(signal.SIGINT)
"""


def test_a_signal_is_handled_after_another_thread_has_dropped_the_detector():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "handled\n")
