"""Every view's time over loopback, on links new to the server: as usual, and at ten times the width, tokens or runs."""

from itertools import count
from statistics import median

from benchmarks.servers import serve
from benchmarks.visitor import fetch_now
from pyllm_ui.state.registry import PAGES

SIZES = {"usual": "", "width": "n_embed=2560&heads=40", "tokens": "tokens=320", "runs": "runs=500"}
SENTENCE = "The old bridge over the river was closed for repairs last winter. "

if __name__ == "__main__":
    seeds = count(1)
    with serve() as server:
        print(f"{'ms':24}", *(f"{size:>8}" for size in SIZES))
        for page, entry in PAGES.items():
            for view in entry.views or ["auto"]:
                times = []
                for size, query in SIZES.items():
                    text = SENTENCE * (10 if size == "tokens" else 1)
                    links = [
                        f"view={view}&{query}&seed={seed}&text={seed} {text}&guess=0"
                        for _, seed in zip(range(3), seeds, strict=False)
                    ]
                    replies = [fetch_now(server.url, page.replace("home", ""), link) for link in links]
                    times.append(
                        "refused" if replies[0].complaints else f"{1000 * median(r.seconds for r in replies):.0f}"
                    )
                print(f"{page + ' ' + view:24}", *(f"{each:>8}" for each in times), flush=True)
