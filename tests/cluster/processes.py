"""Starts, watches and kills the drills' own processes."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.conftest import ROOT

PATIENCE_S = 600


def wait_for(what, condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE_S} s for {what}"
        time.sleep(0.1)
    return value


def start(command, log, environment):
    with log.open("ab") as output:
        return psutil.Popen(
            command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )


def descendants_with(parent, *words):
    """Those below `parent` whose command has all these words. A fork follows its original."""
    found = []
    for process in parent.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if set(words) <= set(process.cmdline()):
                found.append(process)
    return found


def kill(parent):
    """With all that it has started, and without warning, as when a machine is lost."""
    with suppress(psutil.NoSuchProcess):
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
