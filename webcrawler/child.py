"""A second Python process that talks to this one over a socket, and ends when that closes.

multiprocessing would import the user's main script again, and its workers outlive a `kill -9`.
"""

import socket
import subprocess
import sys

# The path is passed on because scrapyd imports the project from an egg.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from {} import main; main()"
_SOCKET_BUFFER = 1 << 21


class Child:
    """Runs the `main` of `module`, whose standard input is the other end of `channel`."""

    def __init__(self, module: str) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            for end in self.channel, theirs:
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            # Its own session keeps Ctrl-C from it: this process decides when its work is over.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM.format(module), *sys.path],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
