"""Before tests run in parallel, the kernels are compiled once, or each worker would compile them all."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from dpmed.spec.roles import OutcomeType

# With clusters, a binary outcome takes the kernel of the grades.
CALLS = [*(f"compile_family({name!r})" for name in get_args(OutcomeType) if name != "binary"), "compile_kernels()"]


def _compile(call):
    subprocess.run([sys.executable, "-c", f"from dpmed.analysis.compile import *; {call}"], check=True)


def pytest_xdist_setupnodes(specs):
    with ThreadPoolExecutor(len(specs)) as pool:
        list(pool.map(_compile, CALLS))
