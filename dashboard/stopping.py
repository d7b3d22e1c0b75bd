"""Ending all of a server's processes together.

With `--num-procs`, the process that was started only supervises its forks. Left to Tornado, it dies
of SIGTERM alone, and they go on serving.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from functools import cache
from threading import Thread

import psutil
from tornado.process import task_id

_GRACE_SECONDS = 5
_POLL_SECONDS = 0.5


def pass_sigterm_to_forks() -> None:
    """Call this before the server forks. Each process that serves replaces the handler with Bokeh's."""

    def stop(*_: object) -> None:
        forks = _forks(psutil.Process())
        _terminate(forks)
        for stuck in psutil.wait_procs(forks, _GRACE_SECONDS)[1]:
            stuck.kill()
        sys.exit(0)

    signal.signal(signal.SIGTERM, stop)


@cache
def follow_supervisor() -> None:
    """In a fork: once the supervisor has gone, stop every fork. Those with no visitor yet cannot know."""
    if task_id() is not None:
        Thread(target=_follow, args=(psutil.Process(os.getppid()),), daemon=True).start()


def _follow(supervisor: psutil.Process) -> None:
    forks = {psutil.Process()}
    with suppress(psutil.NoSuchProcess):
        while os.getppid() == supervisor.pid:
            forks.update(_forks(supervisor))
            time.sleep(_POLL_SECONDS)
    _terminate(sorted(forks, key=lambda fork: fork.pid == os.getpid()))  # this one last


def _forks(supervisor: psutil.Process) -> list[psutil.Process]:
    """Its children that run the same command. It may have others, such as a browser."""
    forks, command = [], psutil.Process().cmdline()
    for child in supervisor.children():
        with suppress(psutil.Error):
            if child.cmdline() == command:
                forks.append(child)
    return forks


def _terminate(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
