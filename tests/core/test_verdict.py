"""The race's verdict, against SciPy's tests, a printed table and simulated races."""

import numpy as np
import pytest
from scipy import stats

from pyllm_core.training import verdict
from pyllm_core.training.results import ContenderResult


def judged(losses):
    """The verdict on final losses of shape (contenders, seeds). The contenders are named "0", "1" and so on."""
    sound = (None,) * len(losses[0])
    return verdict(
        {
            str(index): ContenderResult(None, (1,), {"held_out": np.array([row])}, sound, 0, "", None)
            for index, row in enumerate(losses)
        }
    )


def share_with_a_winner(means, seeds, races=3000):
    """Each seed moves all contenders together, by far more than the noise of 1."""
    random = np.random.default_rng(0)
    losses = np.array(means)[:, None] + random.normal(0, 5, (races, 1, seeds))
    losses += random.normal(0, 1, losses.shape)
    return np.mean([any(gap.gap > gap.margin for gap in judged(race)) for race in losses])


@pytest.mark.parametrize(("contenders", "seeds"), [(2, 3), (3, 3), (11, 3), (5, 10)])
def test_among_equals_one_race_in_twenty_has_a_winner(contenders, seeds):
    assert share_with_a_winner([0.0] * contenders, seeds) == pytest.approx(0.05, abs=0.012)


def test_a_real_difference_is_found():
    assert share_with_a_winner([0.0, 5.0, 5.0], 3) > 0.95


def test_two_contenders_get_the_paired_t_interval():
    slow, quick = [1.11, 2.1, 3.09], [1, 2, 3]
    (gap,) = judged([slow, quick])
    assert (gap.gap - gap.margin, gap.gap + gap.margin) == pytest.approx(
        tuple(stats.ttest_rel(slow, quick).confidence_interval())
    )
    assert gap.by_seed == pytest.approx((0.11, 0.1, 0.09))
    assert gap.sentence() == "1 beats 0, by 0.100 ± 0.025 nats per byte."
    assert "too close to call" in judged([[1.2, 1.9, 3.2], quick])[0].sentence()


def test_three_contenders_worked_by_hand():
    # The residuals' squares sum to 4, on 4 degrees of freedom. Tables give q(0.95; 3, 4) = 5.04.
    near, far = judged([[11, 19, 30], [11, 23, 32], [20, 30, 40]])
    assert (near.other, near.gap, near.decisive, far.gap, far.decisive) == ("1", 2, False, 10, True)
    assert near.margin == pytest.approx(5.04 / np.sqrt(3), abs=1e-3)
