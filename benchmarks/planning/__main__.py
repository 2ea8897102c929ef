"""python -m benchmarks.planning [agreement] [null] [speed] [window] [--only NAME ...] [--threads N]

`window` needs a display: try xvfb-run.
"""

import argparse
import subprocess
import sys
from time import process_time

from benchmarks.planning.fast import CASES

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("parts", nargs="+", choices=["agreement", "null", "speed", "window"])
parser.add_argument("--only", nargs="+", help="designs, or cases to time")
parser.add_argument("--apart", type=int, default=250, help="trials that are analysed in full")
parser.add_argument("--planned", type=int, default=600, help="replicates of dpmed.power")
parser.add_argument("--null", type=int, default=300, help="replicates under each null link")
parser.add_argument("--threads", type=int)
given = parser.parse_args()

for part in given.parts:
    if part in ("speed", "window"):
        for name in given.only or CASES:
            call = f"in_a_script({name!r}, {given.threads})" if part == "speed" else f"in_the_window({name!r})"
            subprocess.run([sys.executable, "-c", f"from benchmarks.planning import fast; fast.{call}"], check=True)
        continue
    from benchmarks.planning import right

    names, began = given.only or list(right.DESIGNS), process_time()
    if part == "agreement":
        table = right.agreement(names, given.apart, given.planned, given.threads)
    else:
        table = right.null_links(names, given.null, given.threads)
    print(table.to_string(), f"{process_time() - began:.0f} CPU seconds in this process", sep="\n", flush=True)
