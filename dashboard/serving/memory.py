"""How a server's process manages its memory."""

import ctypes
import gc
import platform

import panel as pn

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_memory() -> None:
    """Call once the libraries are loaded.

    A full garbage collection stalls every visitor, for half a second in a class. So it skips the libraries,
    and is left to Panel, which runs one when no visitor has gone for 15 seconds. And glibc would hand freed
    arrays back to the system, so that page faults took up to a third of the next slider move.
    """
    gc.freeze()
    gc.set_threshold(20_000, 10, 200)
    pn.io.document.GC_DEBOUNCE = 15
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 48 * 2**20)
