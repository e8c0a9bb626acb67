"""Running one of the service's modules in a process of its own."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO

from webcrawler.service import TOKEN_VARIABLE


def start_module(
    module: str,
    arguments: Sequence[str] = (),
    variables: Mapping[str, str] = {},
    *,
    stdout: int,
    stderr: IO[bytes] | None = None,
) -> subprocess.Popen[bytes]:
    """Its standard input is a pipe that ends with the service, which is the module's cue to end too."""
    inherited = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**inherited, **variables, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,  # a terminal's Ctrl-C is for the service alone
    )
