"""The machine under the benchmark: what it is, what it has, and cutting it off from the network."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

from benchmarks import BenchmarkError
from benchmarks.table import progress

ON_LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SEARCH_PATH = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Python {platform.python_version()}. "
        f"Load at the start: {os.getloadavg()[0]:.1f}."
    )


def require_program(name: str, *, package: str) -> str:
    if path := shutil.which(name, path=SEARCH_PATH):
        return path
    raise BenchmarkError(f"{name} is missing. On Debian: sudo apt install {package}")


def is_isolated() -> bool:
    return [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]


def isolate() -> None:
    """Start this program again in a network namespace that has only loopback, where the system allows it."""
    if is_isolated():
        return
    environment = os.environ | {"PATH": SEARCH_PATH}
    if subprocess.run([*ON_LOOPBACK_ONLY, "true"], env=environment).returncode == 0:
        os.execvpe("unshare", [*ON_LOOPBACK_ONLY, sys.executable, *sys.orig_argv[1:]], environment)
    progress("No network namespace, so the manuals are crawled with render=never, and without check=assets.")
