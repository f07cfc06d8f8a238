"""A round is one run of a command. Its peak memory is that of the largest process that it starts."""

import resource
import subprocess
import sys

from serve import serve


def set_up(settings):
    def do_round():
        done = subprocess.run(settings["command"], stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode != 0:
            sys.exit(done.stderr.decode(errors="replace"))
        return settings["items"]

    return do_round, {}


serve(set_up, memory_of=resource.RUSAGE_CHILDREN)
