"""ab against exact sums, closed forms and simulation."""

import math

import numpy as np
import pytest
from scipy import special, stats


def column(result, key):
    return [variant[key] for variant in result["variants"]]


@pytest.mark.parametrize(
    ("successes", "trials"),
    [((12, 15), (100, 100)), ((2, 500000), (10, 10**7)), ((1, 0), (10**9, 10**9 - 1)), ((10, 900), (1000, 1000))],
)
def test_two_rates_against_the_finite_sum(bayes, successes, trials):
    (a, c), (b, d) = np.add(successes, 1), np.subtract(trials, successes) + 1
    result = bayes.json("ab --success {} {} --trials {} {}".format(*successes, *trials))
    i = np.arange(a)
    terms = special.betaln(c + i, b + d) - np.log(b + i) - special.betaln(1 + i, b) - special.betaln(c, d)
    assert column(result, "log10_p_best")[0] * math.log(10) == pytest.approx(special.logsumexp(terms), abs=1e-6)


def test_means_of_known_variance_against_the_closed_form(bayes):
    result = bayes.json("ab --model normal --sd 2 --n 4 400 --sample-mean 1e9 1000000000.5 --minimize")
    gap, sd = 0.5, math.sqrt(1.01)
    assert column(result, "p_best")[0] == pytest.approx(stats.norm.cdf(gap / sd), rel=1e-9)
    loss = sd * stats.norm.pdf(gap / sd) - gap * stats.norm.sf(gap / sd)
    assert column(result, "expected_loss") == pytest.approx([loss, loss + gap], rel=1e-9)


def test_the_lift_of_two_counts_is_an_f_ratio(bayes):
    lift = column(bayes.json("ab --model poisson --prior 1 0 --total 4 2000000 --exposure 1 300000"), "lift")[1]
    ratio = stats.f(2 * 2000001, 10, scale=2000001 / 300000 / 5)
    assert [lift["mean"], lift["median"], *lift["eti"]] == pytest.approx(
        np.subtract([ratio.mean(), *ratio.ppf([0.5, 0.025, 0.975])], 1), rel=1e-8
    )


@pytest.mark.parametrize(
    ("line", "posteriors"),
    [
        ("--prior jeffreys --success 3 0 9 --trials 3 5 10", stats.beta([3.5, 0.5, 9.5], [0.5, 5.5, 1.5])),
        (
            "--model normal --n 5 30 4 --sample-mean -9 -8 -7 --sample-sd 1 3 2",
            stats.t([4, 29, 3], [-9, -8, -7], [5**-0.5, 3 / 30**0.5, 1]),
        ),
    ],
)
def test_three_variants_against_simulation(bayes, line, posteriors):
    result, draws = bayes.json(f"ab {line}"), posteriors.rvs((400_000, 3), random_state=0)
    assert column(result, "p_best") == pytest.approx(np.bincount(draws.argmax(axis=1)) / len(draws), abs=0.003)
    assert column(result, "expected_loss") == pytest.approx((draws.max(axis=1)[:, None] - draws).mean(axis=0), rel=0.02)
    for index, lift in list(enumerate(column(result, "lift")))[1:]:
        assert [np.mean(draws[:, index] / draws[:, 0] - 1 < x) for x in lift["eti"]] == pytest.approx(
            [0.025, 0.975], abs=0.001
        )


def test_a_table_equals_its_totals(bayes):
    table = bayes.json("ab --by arm", "arm,won\nold,1\nnew,0\nold,0\nnew,1\nnew,1\n")
    assert table["variants"] == bayes.json("ab --success 1 2 --trials 2 3 --names old new")["variants"]


@pytest.mark.parametrize(
    ("line", "stdin", "mention"),
    [
        ("--success 1 --trials 2", None, "not 1"),
        ("--success 1 2 --trials 2", None, "--trials has 1"),
        ("--success 3 2 --trials 2 2", None, "--trials 2"),
        ("--total 1 2 --exposure 1 1", None, "--model poisson"),
        ("--model normal --n 1 5 --sample-mean 1 2 --sample-sd 0 1", None, "'A' is improper"),
        ("--by arm", "arm,won\n-,\na,1\nb,0\n", "'-' is missing"),
        ("", "arm,won\na,1\nb,0\n", "--by"),
    ],
)
def test_refusals(bayes, line, stdin, mention):
    assert mention in bayes.refusal(f"ab {line}", stdin)
