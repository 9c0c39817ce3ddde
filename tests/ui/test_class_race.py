"""A whole class presses Start on the same race, on one real server."""

import asyncio
import re

from benchmarks.servers import serve
from benchmarks.visitor import visit

STUDENTS = 30
RACE = "v=1&variants=relu,swiglu&race_width=16&race_layers=1&steps=100"


async def student(url, everyone):
    """Press Start together with the others, and return every page seen from then until the race ends."""
    async with visit(url) as visitor:
        start = (await visitor.open("train", RACE)).button("start")
        assert start
        await everyone.wait()
        pages = [await visitor.open("train", RACE, start)]
        while pages[-1].button("cancel"):
            await asyncio.sleep(3)
            pages.append(await visitor.open("train", RACE))
        return pages


async def whole_class(url):
    everyone = asyncio.Barrier(STUDENTS)
    async with asyncio.timeout(180):
        return await asyncio.gather(*(student(url, everyone) for _ in range(STUDENTS)))


def words(page):
    return " ".join(element.alert.body + element.markdown.body + element.html.body for element in page.elements)


def test_a_class_shares_one_run_and_one_result():
    # With no place in the queue, a second run beside the first would be refused with a warning.
    with serve(env={"PYLLM_HEAVY_JOBS": "1", "PYLLM_QUEUE_LENGTH": "0"}) as server:
        seen = asyncio.run(whole_class(server.url))
    assert [complaint for pages in seen for page in pages for complaint in page.complaints] == []
    assert sum(bool(pages[0].button("cancel")) for pages in seen) > 1, "the students did not overlap"

    results = [pages[-1] for pages in seen]
    assert re.search("beats|too close to call", words(results[0]), re.IGNORECASE)
    assert results[0].charts
    assert all(result.charts == results[0].charts for result in results)
    # The words include the measured speed of training, which no two runs share.
    assert len({words(result) for result in results}) == 1
