"""uniform and lognormal, which have every shared feature through the common protocol alone."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

LOGS = " ".join(str(math.log(x)) for x in (120, 340, 95))


def test_uniform_against_integration(bayes):
    result = bayes.json("uniform --prior 2 5 --data 3.2 7.5 6.1 --null 8 --predict 1 --above 5 9 --quantile 0.5 0.99")

    def integral(f, low=7.5):
        return integrate.quad(lambda t: f(t) * stats.pareto.pdf(t, 2, scale=5) / t**3, low, np.inf, epsabs=0)[0]

    evidence, ahead = integral(lambda t: 1), result["predictive"]
    assert result["log_evidence"] == pytest.approx(math.log(evidence))
    assert result["null"]["bf01"] == pytest.approx(8**-3 / evidence)
    assert result["posterior"]["variance"] == pytest.approx(stats.pareto.var(5, scale=7.5))
    assert result["posterior"]["hdi"][0] == pytest.approx(stats.pareto.ppf([0, 0.95], 5, scale=7.5))
    assert ahead["variance"] + ahead["mean"] ** 2 == pytest.approx(integral(lambda t: t * t / 3) / evidence)
    points = [(entry["x"], entry["p"]) for entry in ahead["above"]] + [
        (entry["x"], 1 - entry["p"]) for entry in ahead["quantiles"]
    ]
    for x, above in points:
        assert above == pytest.approx(integral(lambda t, x=x: 1 - x / t, max(x, 7.5)) / evidence)


def test_a_mixture_of_paretos_with_different_limits(bayes):
    posterior = bayes.json("uniform --prior 9 20 --prior 9 5 --prior-weights 1 1")["posterior"]
    cdf = lambda x: (stats.pareto.cdf(x, 9, scale=20) + stats.pareto.cdf(x, 9, scale=5)) / 2  # noqa: E731
    assert cdf(posterior["eti"]) == pytest.approx([0.025, 0.975])
    assert ([start for start, _ in posterior["hdi"]], posterior["mode"]) == (pytest.approx([5, 20]), pytest.approx(5))
    assert np.diff(cdf(posterior["hdi"])).sum() == pytest.approx(0.95)


@pytest.mark.parametrize("prior", ["--sd 0.5 --prior 5 sd=1", "--prior 5 1 2 1"])
def test_lognormal_is_normal_on_the_logs(bayes, prior):
    own = bayes.json(f"lognormal {prior} --data 120 340 95 --predict 1 --above 400")
    logs = bayes.json(f"normal {prior} --data {LOGS} --predict 1 --above {math.log(400)}")
    assert own["posterior"]["params"] == pytest.approx(logs["posterior"]["params"])
    assert own["log_evidence"] == pytest.approx(logs["log_evidence"] - math.log(120 * 340 * 95))
    assert own["predictive"]["above"][0]["p"] == pytest.approx(logs["predictive"]["above"][0]["p"])
    params = logs["predictive"]["params"]
    reference = stats.t(**params) if "df" in params else stats.norm(params["mean"], params["sd"])
    low, high = np.log(own["predictive"]["hdi"][-1])
    assert np.diff(reference.cdf(np.log(own["predictive"]["hdi"]))).sum() == pytest.approx(0.95)
    assert reference.logpdf(low) - low == pytest.approx(reference.logpdf(high) - high)
    if "df" not in params:
        moments = stats.lognorm.stats(params["sd"], scale=math.exp(params["mean"]))
        assert (own["predictive"]["mean"], own["predictive"]["variance"]) == pytest.approx(moments)


@pytest.mark.parametrize("line", ["uniform", "lognormal", "lognormal --sd 1"])
def test_the_shared_features(bayes, line):
    whole = bayes.json(f"{line} --data 3 9 4 6")["posterior"]
    saved = bayes.text(f"{line} --data 3 9 --json")
    found = [
        bayes.json(f"{line} --prior-from - --data 4 6", saved)["posterior"],
        bayes.json(f"{line} --by g", "g,x\na,3\nb,1\na,9\na,4\nb,2\na,6\n")["groups"][0]["posterior"],
        bayes.json(f"{line} --sequential", "3\n9\n4\n6\n")["sequence"][-1],
    ]
    assert [each["eti"] for each in found] == [pytest.approx(whole["eti"])] * 3
    for form in ("text", "markdown", "latex"):
        assert "Recognise the family" in bayes.text(f"{line} --data 3 9 4 6 --predict 1 --explain --format {form}")
    assert "wrong-tail" in bayes.run(f"{line} --data 3 9 4 6 --above {whole['eti'][0]} --check above=0.025").out
