"""The charts of a race, from losses that are simple enough to average by eye."""

import numpy as np
import pytest
from scipy import stats

from pyllm_core import plots
from pyllm_core.training import verdict
from tests.core.by_hand import close, contender, named

STANDINGS = {
    "slow": contender([[6, 6, 6], [4, 5, 9], [3, 5, 4]]),
    "fast": contender([[6, 6, 6], [2, 3, 7], [2, 2, 2]]),
}


def test_a_loss_is_the_mean_of_the_seeds_in_a_band_from_the_lowest_to_the_highest():
    chart = plots.train.curves(STANDINGS, "held_out", 50, label=str.upper)
    slow_band, slow, fast_band, fast = named(chart, "SLOW", "SLOW", "FAST", "FAST")
    close([slow["x"], slow["y"], fast["y"]], [[10, 20], [6, 4], [4, 2]])
    close([slow_band["x"], slow_band["y"], fast_band["y"]], [[10, 20, 20, 10], [4, 3, 5, 9], [2, 2, 2, 7]])
    assert (chart["layout"]["title"]["text"], chart["layout"]["xaxis"]["range"]) == ("Held-out loss", [0, 50])


@pytest.mark.parametrize(
    ("curve", "title", "steps", "means"),
    [
        ("train", "Training loss", [10, 20], [5, 3]),
        ("silent", "Activation inputs that are ≤ 0", [0, 10, 20], [0.6, 0.6, 0.4]),
        ("dead", "Units whose input is never above 0", [0, 10, 20], [0.06, 0.06, 0.04]),
    ],
)
def test_the_other_curves(curve, title, steps, means):
    chart = plots.train.curves(STANDINGS, curve, 20)
    assert chart["layout"]["title"]["text"] == title
    close([chart["data"][1]["x"], chart["data"][1]["y"]], [steps, means])


def test_a_line_ends_where_a_seed_diverges():
    standings = {"wild": contender([[6, 6, 6], [4, 5, 9], [3, np.nan, 4]], diverged=(None, 15, None))}
    _band, line = plots.train.curves(standings, "held_out", 20)["data"]
    close([line["x"], line["y"]], [[10], [6]])


def test_distance_from_the_leader():
    chart = plots.train.differences(verdict(STANDINGS), {"slow": "Slow", "fast": "Fast"})
    seeds, mean = named(chart, "Slow", "Slow")
    assert chart["layout"]["title"]["text"] == "Final held-out loss above Fast's"
    assert chart["layout"]["yaxis"]["ticktext"] == ["Slow"]
    close(seeds["x"], [1, 3, 2])
    close(mean["x"], [2])
    # For two contenders, Tukey's interval is the paired t interval.
    close(mean["error_x"]["value"], stats.t.ppf(0.975, df=2) * stats.sem([1, 3, 2]))
