"""The app beside baseline_app.py, over loopback, on the same links.

A link's time runs from the request until the page's last element has arrived. A reply with an exception,
a warning, an error or no chart counts as failed.
"""

import asyncio
import random
import re
import statistics
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import typer

from benchmarks.replicas import behind_nginx, container_settings
from benchmarks.servers import BASELINE, serve
from benchmarks.visitor import fetch, visit
from pyllm_core.experiments import dropout_variance
from pyllm_core.spec import Setup
from pyllm_ui.server.settings import Settings

PAGES = ("parameters", "activations", "block", "dropout")
WIDTHS = (128, 256, 384, 512, 768)

app = typer.Typer(help=__doc__, add_completion=False)


def link(rng: random.Random, n_embed: int, seed: int) -> str:
    choice = {"heads": rng.choice((2, 4, 8)), "ffn": rng.choice(("relu", "gelu", "swiglu"))}
    return urlencode({"v": 1, "n_embed": n_embed, "seed": seed, **choice})


async def warm(url: str) -> None:
    for page in PAGES:
        await fetch(url, page, "v=1")


async def alone(url: str, widths: list[int]) -> dict[str, float]:
    await warm(url)
    rng, medians = random.Random(0), {}
    for page in PAGES:
        times = []
        for n_embed in widths:
            await asyncio.sleep(0.4)
            reply = await fetch(url, page, link(rng, n_embed, rng.randrange(1, 10**6)))
            assert not reply.failed, reply.complaints
            times.append(1000 * reply.seconds)
        medians[page] = statistics.median(times)
    return medians


@app.command()
def solo(width: int = 0, rounds: int = 3) -> None:
    """Time one visitor, with links that are all new to the server."""
    widths = list((width,) if width else WIDTHS) * rounds
    with serve() as server:
        ours = asyncio.run(alone(server.url, widths))
    with serve(BASELINE) as server:
        theirs = asyncio.run(alone(server.url, widths))
    for page in PAGES:
        print(f"{page:12} {ours[page]:7.1f} ms, baseline {theirs[page]:7.1f} ms: {theirs[page] / ours[page]:.1f}x")


async def lecture(url: str, visitors: int, seconds: float = 30) -> float:
    """Each visitor opens a link every 5 s on average, one in five with a seed of their own. Returns p95 in ms."""
    await warm(url)
    end, times, failures = time.monotonic() + seconds, [], 0

    async def student(rng: random.Random) -> None:
        nonlocal failures
        while (pause := rng.uniform(0, 10)) < end - time.monotonic():
            await asyncio.sleep(pause)
            seed, start = rng.randrange(1, 10**6) if rng.random() < 0.2 else 0, time.monotonic()
            try:
                bad = (await fetch(url, rng.choice(PAGES), link(rng, rng.choice(WIDTHS), seed))).failed
            except OSError:
                bad = True
            failures += bad
            times.append(1000 * (time.monotonic() - start))

    await asyncio.gather(*(student(random.Random(f"0/{n}")) for n in range(visitors)))
    cuts = statistics.quantiles(times, n=20)
    print(f"{visitors} visitors: {len(times)} links, {failures} failed, p50 {cuts[9]:.0f} ms, p95 {cuts[18]:.0f} ms")
    return cuts[18]


@app.command("class")
def whole_class(visitors: int = 100) -> None:
    """Time a whole class that visits at once."""
    with serve(env=container_settings()) as server:
        ours = asyncio.run(lecture(server.url, visitors))
    with serve(BASELINE) as server:
        print(f"p95: {asyncio.run(lecture(server.url, visitors)) / ours:.0f}x")


@app.command()
def largest(replicas: int = 1, start: int = 150, step: int = 25) -> None:
    """Grow the class, on fresh servers each time, until p95 passes a second."""
    for visitors in range(start, 2001, step):
        with ExitStack() as stack:
            if replicas == 1:
                url = stack.enter_context(serve(env=container_settings())).url
            else:
                url, _servers = stack.enter_context(behind_nginx(replicas, container_settings()))
            if asyncio.run(lecture(url, visitors)) > 1000:
                return


def largest_job() -> str:
    """Find the widest block, and then the most runs, that the container's limits allow."""
    limit = Settings.model_validate(
        {k.removeprefix("PYLLM_").lower(): v for k, v in container_settings().items()}
    ).job_limit
    n_embed = max(d for d in range(64, 8192, 64) if dropout_variance.cost(Setup.of(n_embed=d)).within(limit))
    runs = max(n for n in range(50, 2000) if dropout_variance.cost(Setup.of(n_embed=n_embed, runs=n)).within(limit))
    return f"v=1&n_embed={n_embed}&runs={runs}"


@app.command()
def neighbour(visitors: int = 100, race: bool = False) -> None:
    """Time a class with and without one visitor who keeps running the largest job, or the default race."""
    query, finished = "v=1" if race else largest_job(), []

    async def hog(url: str) -> None:
        async with visit(url) as visitor:
            for seed in count():
                start, place = time.monotonic(), ("train" if race else "dropout", f"{query}&seed={seed + 1}")
                reply = await visitor.open(*place)
                if race:
                    reply = await visitor.open(*place, reply.button("start"))
                while reply.button("cancel"):
                    await asyncio.sleep(1)
                    reply = await visitor.open(*place)
                assert not reply.failed, reply.complaints
                finished.append(time.monotonic() - start)

    async def both(url: str) -> float:
        task = asyncio.create_task(hog(url))
        p95 = await lecture(url, visitors)
        assert task.cancel(), task.exception()
        return p95

    with serve(env=container_settings()) as server:
        quiet = asyncio.run(lecture(server.url, visitors))
    with serve(env=container_settings()) as server:
        print(f"p95: {asyncio.run(both(server.url)) / quiet:.2f} times as long beside {query}")
    print("That job took, in seconds:", [round(seconds) for seconds in finished] or "longer than the class")


@app.command()
def memory(links: int = 5000) -> None:
    """Resident memory over distinct links, each from a new session; one in 250 is the largest allowed job."""
    rng, heavy = random.Random(0), largest_job()

    async def browse(url: str, first: int) -> int:
        sizes = []
        for seed in range(first, first + 250):
            page, query = rng.choice(PAGES), link(rng, rng.randrange(8, 97) * 8, seed)
            reply = await fetch(url, *(("dropout", f"{heavy}&seed={seed}") if seed == first else (page, query)))
            assert not reply.failed, reply.complaints
            sizes.append(reply.size)
        return max(sizes)

    with serve(env=container_settings()) as server:
        for first in range(0, links, 250):
            size = asyncio.run(browse(server.url, first))
            status = dict(re.findall(r"(Vm\w+):\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text()))
            now, peak = (int(status[name]) * 1024 // 10**6 for name in ("VmRSS", "VmHWM"))
            print(f"{first + 250:5} links: {now} MB, peak {peak} MB; largest page {size / 1000:.0f} kB", flush=True)


if __name__ == "__main__":
    app()
