"""A class on loopback: 60 visitors arrive together, and move a slider once a second, while two fits run.

Memory is the proportional set size of the server and all its workers. Options go to `nhmodel-dashboard`.
With none, it runs with one process and then with two.
"""

import asyncio
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import psutil

from benchmarks.socket_visitor import SocketVisitor, patiently
from benchmarks.timing import Row, show
from tests.browser.driver import Server, nhmodel_dashboard, served

VISITORS = 60
SECONDS = 40
VIEWS = ("therapy", "survival", "latent")
FITTED_PATIENTS = 50_000

_FORGOTTEN_SECONDS = 50  # by when the server has dropped a visitor who left


def run(*options: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, served(nhmodel_dashboard(*options), Path(folder)) as server:
        for row in patiently(_lecture(server)):
            yield replace(row, job=f"{row.job} ({' '.join(options)})") if options else row


async def _lecture(server: Server) -> list[Row]:
    alone = []
    for view in VIEWS:
        alone += await _student(await _arrive(server, view), seconds=5)
    await _fit_until(await _researcher(server), 0)
    lone_arrival = np.median([await _lone_arrival(server) for _ in range(5)])
    await asyncio.sleep(_FORGOTTEN_SECONDS)
    at_start = _megabytes(server)

    students, arrivals = await _class(server)
    researchers, peak = [await _researcher(server) for _ in range(2)], 0.0
    fits = asyncio.gather(*(_fit_until(each, time.monotonic() + SECONDS) for each in researchers))
    moves = asyncio.gather(*(_student(each, SECONDS) for each in students), return_exceptions=True)
    while not (moves.done() and fits.done()):
        peak = max(peak, await asyncio.to_thread(_megabytes, server))
        await asyncio.sleep(2)
    waits = [wait for own in moves.result() if isinstance(own, list) for wait in own]
    errors = sum(not isinstance(own, list) for own in moves.result()) + server.log.read_text().count(
        "Traceback"
    )
    await asyncio.sleep(_FORGOTTEN_SECONDS)
    after = _megabytes(server)
    next_class, _ = await _class(server)

    ours, lone = np.quantile(waits, 0.95), np.quantile(alone, 0.95)
    done = f"{len(waits):,} moves, {sum(fits.result())} fits of {FITTED_PATIENTS:,} patients, {errors} errors"
    memory = (
        f"{at_start:.0f} MB before, {peak:.0f} at the peak, {after:.0f} after, "
        f"{_megabytes(server):.0f} with the next {len(next_class)} visitors"
    )
    return [
        Row(f"{VISITORS} visitors: 95th-percentile wait", ours, "a lone visitor", lone, 3, done),
        Row(
            f"{VISITORS} visitors: median wait",
            np.median(waits),
            "a lone visitor",
            np.median(alone),
            note=memory,
        ),
        Row(f"{VISITORS} arrive together: the first is served", arrivals[0], "a lone visitor", lone_arrival),
        Row(f"{VISITORS} arrive together: half are served", np.median(arrivals), "the last", arrivals[-1]),
    ]


async def _class(server: Server) -> tuple[list[SocketVisitor], list[float]]:
    """The visitors, and the seconds until each has her controls and charts, in the order of being served."""
    began, visitors, waits = time.perf_counter(), [], []
    arriving = [asyncio.create_task(_arrive(server, VIEWS[i % len(VIEWS)])) for i in range(VISITORS)]
    for arrival in asyncio.as_completed(arriving):
        visitors.append(await arrival)
        waits.append(time.perf_counter() - began)
    return visitors, waits


async def _lone_arrival(server: Server) -> float:
    await asyncio.sleep(0.3)
    began = time.perf_counter()
    (await _arrive(server, VIEWS[0])).close()
    return time.perf_counter() - began


async def _arrive(server: Server, view: str) -> SocketVisitor:
    return await SocketVisitor().open(server.url, f"view={view}")


async def _student(visitor: SocketVisitor, seconds: int) -> list[float]:
    """Every move is to a size that nobody has asked for."""
    slider, waits = visitor.field("slider", "Tumour diameter"), []
    first = time.monotonic() + random.random()
    for move in range(seconds):
        await asyncio.sleep(first + move - time.monotonic())
        if time.monotonic() > first + seconds and waits:  # a slow machine gets fewer moves
            break
        size = round(random.uniform(5, 60), 3)
        waits.append(await visitor.enter(slider, size, f" {size:g} mm tumour"))
    visitor.close()
    return waits


async def _researcher(server: Server) -> SocketVisitor:
    visitor = await SocketVisitor().open(server.url, f"view=fit&patients={FITTED_PATIENTS}")
    await visitor.enter(visitor.field("button", "Simulate from"), True, f"{FITTED_PATIENTS:,} patients")
    return visitor


async def _fit_until(visitor: SocketVisitor, end: float) -> int:
    """Fit with and without carryover in turn, so that each fit is a new one. Return how many there were."""
    fits = 0
    while not fits or time.monotonic() < end:
        await visitor.enter(visitor.field("switch", "Carryover"), fits % 2 == 0, '"attr":"tab_json"')
        await visitor.enter(visitor.field("button", "Fit"), True, "Model file")
        fits += 1
    visitor.close()
    return fits


def _megabytes(server: Server) -> float:
    total = 0
    for process in (server.process, *server.process.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


if __name__ == "__main__":
    random.seed(1)
    show(run(*sys.argv[1:]) if sys.argv[1:] else chain(run(), run("--num-procs", "2")))
