"""The worker's end of the benchmark: see ../serve.ts."""

import json
import os
import resource
import sys
import time


def serve(set_up, memory_of=resource.RUSAGE_SELF):
    """`set_up(settings)` returns a function that does one round and counts its items, and a dict of facts."""
    replies = os.fdopen(3, "w", buffering=1)
    do_round, facts = set_up(json.loads(sys.argv[1]))
    print(json.dumps(facts), file=replies)
    for _ in sys.stdin:
        started = time.perf_counter()
        items = do_round()
        seconds = time.perf_counter() - started
        peak = resource.getrusage(memory_of).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps({"items": items, "seconds": seconds, "peakBytes": peak}), file=replies)
