import sys

import psutil

from benchmarks.process import Process
from tests.sites import until

# Holds 100 MB, spends 0.3 s of CPU, says so, and stays.
WORKER = """
import os, time
held = b"x" * 100_000_000
while time.process_time() < 0.3: pass
print(os.getpid(), flush=True)
time.sleep(60)
"""
PARENT = """
import subprocess, sys, time
for _ in range(2):
    subprocess.Popen([sys.executable, "-c", sys.argv[1]], start_new_session=True)
time.sleep(60)
"""


def test_children_are_measured_and_ended_with_their_parent(tmp_path):
    with Process([sys.executable, "-c", PARENT, WORKER], tmp_path) as process:
        until(lambda: (tmp_path / "stdout.log").read_text().count("\n") == 2)
        workers = [psutil.Process(int(pid)) for pid in (tmp_path / "stdout.log").read_text().split()]
        until(lambda: process.cpu_seconds >= 0.55)
        usage = process.kill()

    assert usage.peak_memory > 200e6
    assert usage.cpu_seconds >= 0.55
    assert usage.failure is None
    until(
        lambda: not any(worker.is_running() and worker.as_dict(["cmdline"])["cmdline"] for worker in workers)
    )


def test_a_failure_gives_the_exit_code_and_the_last_line(tmp_path):
    with Process(["sh", "-c", "echo first >&2; echo no luck >&2; exit 3"], tmp_path) as process:
        assert process.wait().failure == "exit code 3: no luck"
