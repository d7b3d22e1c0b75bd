import platform
import subprocess
import sys

import pytest

FAULTS = """
import resource, numpy
from dashboard.serving.memory import tune_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    [numpy.ones(100_000) for _ in range(20)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

tune_memory()
assert faults() > 10 * faults()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="The setting is glibc's.")
def test_freed_arrays_are_used_again_without_page_faults():
    subprocess.run([sys.executable, "-c", FAULTS], check=True)
