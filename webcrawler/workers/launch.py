"""Starting one of our modules in a process of its own.

multiprocessing would import the user's main script again, and its workers outlive a `kill -9`.
"""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any


def start_module(
    module: str, arguments: Sequence[str] = (), environment: Mapping[str, str] = os.environ, **streams: Any
) -> subprocess.Popen[bytes]:
    """`streams` are Popen's. The module must end when its standard input does, and so outlives nothing."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**environment, "PYTHONPATH": os.pathsep.join(sys.path)},  # scrapyd imports us from an egg
        start_new_session=True,  # a terminal's Ctrl-C is for this process alone
        **streams,
    )
