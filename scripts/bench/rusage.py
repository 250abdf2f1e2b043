"""usage: rusage.py RESULT CAP PROGRAM [ARGUMENT...]

Runs a program with at most CAP bytes of data (0 for no cap), and writes its seconds and its peak
resident bytes to RESULT. A child's peak starts at its parent's size, so the parent is this small
script and not the benchmark.
"""

import os
import resource
import signal
import sys
import time


def main() -> int:
    result, cap, command = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    started = time.perf_counter()
    child = os.fork()
    if child == 0:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        os.execv(command[0], command)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - started
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(result, "w", encoding="ascii") as file:
        file.write(f"{seconds} {peak}")
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
