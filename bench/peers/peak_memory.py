"""Runs a Python script, then reports the peak resident memory, in kB, on file descriptor 3."""

import atexit
import os
import resource
import sys


def report() -> None:
    if sys.platform == "linux":
        # ru_maxrss would start at the size of the parent that forked this process.
        with open("/proc/self/status") as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    os.write(3, str(peak).encode())


atexit.register(report)
sys.argv.pop(0)
with open(sys.argv[0]) as script:
    exec(script.read(), {"__name__": "__main__"})
