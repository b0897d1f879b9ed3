"""Gaussian processes, against the textbook's formulas written out with dense matrices."""

from functools import partial

import numpy as np
import pytest
from scipy import optimize, special, stats

from bayes.models.gp.kernel import Kernel
from bayes.models.gp.posterior import Dense, Points, Sparse
from bayes.models.gp.search import Search

KINDS = ["rbf", "matern12", "matern32", "matern52", "periodic"]


def table(**columns):
    rows = np.column_stack(list(columns.values())).tolist()
    return ",".join(columns) + "\n" + "".join(",".join(map(repr, row)) + "\n" for row in rows)


def curve(n, seed=0, speed=1):
    generator = np.random.default_rng(seed)
    x = generator.uniform(0, 20, n)
    return x, np.sin(speed * x) + 0.3 * np.cos(3 * speed * x) + generator.normal(0, 0.2, n)


def correlation(kind, a, b, lengths, period=2.5):
    gaps = a[:, None] - b
    if kind == "periodic":
        return np.exp(-2 * (np.sin(np.pi * gaps / period) ** 2 / lengths**2).sum(axis=2))
    r = np.linalg.norm(gaps / lengths, axis=2)
    if kind == "rbf":
        return np.exp(-(r**2) / 2)
    nu = int(kind[-2]) / 2
    s = np.maximum(np.sqrt(2 * nu) * r, 1e-30)
    return 2 ** (1 - nu) / special.gamma(nu) * s**nu * special.kv(nu, s)


@pytest.mark.parametrize("kernel", [*KINDS, "matern32+periodic"])
def test_evidence_and_predictions_with_two_inputs_and_repeats(bayes, kernel):
    generator = np.random.default_rng(1)
    x, y, at = generator.integers(0, 5, (30, 2)) * 0.7, generator.normal(3, 1, 30), np.array([[1, 2], [9, -1.5]])
    kinds, lengths = kernel.split("+"), np.array([0.9, 2])
    options = f"--lengthscale {'0.9 2 ' * len(kinds)} --amplitude 1.5 --noise 0.4 --mean 2 --at 1 2 --at 9 -1.5"
    options += " --period 2.5" * ("periodic" in kinds)
    result = bayes.json(f"gp --x a b --y y --kernel {kernel} {options}", table(a=x[:, 0], b=x[:, 1], y=y))
    every = np.vstack([x, at])
    whole = 2.25 * sum(correlation(kind, every, every, lengths) for kind in kinds)
    seen, cross = whole[:30, :30] + 0.16 * np.eye(30), whole[30:, :30]
    variance = np.diag(whole[30:, 30:] - cross @ np.linalg.solve(seen, cross.T))
    assert result["log_evidence"] == pytest.approx(stats.multivariate_normal.logpdf(y, np.full(30, 2), seen))
    expected = {
        "mean": 2 + cross @ np.linalg.solve(seen, y - 2),
        "sd": variance**0.5,
        "sd_observation": (variance + 0.16) ** 0.5,
    }
    for key, values in expected.items():
        assert [each[key] for each in result["predictions"]] == pytest.approx(values)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sparse", [False, True])
def test_gradients_equal_differences(kind, sparse):
    generator = np.random.default_rng(2)
    points = Points.of(generator.integers(0, 6, (40, 2)) * 0.37, generator.normal(size=40))
    search = Search(points, Kernel((kind, "rbf"), np.full((2, 5), np.nan)), np.nan, doubt=2)
    solver, setting = partial(Sparse, inducing=points.x[::3]) if sparse else Dense, generator.normal(0, 0.3, 11)
    differences = optimize.approx_fprime(setting, lambda at: search.score(at, points, solver)[0], 1e-7)
    assert search.score(setting, points, solver, sloped=True)[1] == pytest.approx(differences, abs=1e-3)


def test_the_fit_is_the_highest_of_many_climbs(bayes):
    x, y = curve(60, seed=4)

    def loss(logs):
        amplitude, length, noise = np.exp(logs)
        covariance = amplitude**2 * correlation("rbf", x[:, None], x[:, None], length) + noise**2 * np.eye(60)
        apart = y - y.mean()
        return (apart @ np.linalg.solve(covariance, apart) + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2

    peaks = [-optimize.minimize(loss, [0, length, -1], bounds=[(-4, 4)] * 3).fun for length in (-3, -1, 0.5, 3)]
    assert np.ptp(peaks) > 5  # a poor start does go astray
    assert bayes.json("gp", table(x=x, y=y))["log_evidence"] == pytest.approx(max(peaks), abs=1e-3)


def test_wiggles_too_fine_for_a_sample_of_the_rows_are_found(bayes):
    x, y = curve(700, speed=18)
    assert bayes.json("gp", table(x=x, y=y))["kernel"]["noise"] < 0.3


def test_a_period_is_found_under_a_trend(bayes):
    x = np.arange(120.0)
    y = 0.05 * x + np.sin(2 * np.pi * x / 12) + np.random.default_rng(0).normal(0, 0.2, 120)
    result = bayes.json("gp --kernel rbf+periodic --at 123", table(x=x, y=y))
    assert result["kernel"]["terms"][1]["period"] == pytest.approx(12, abs=0.05)
    assert result["predictions"][0]["mean"] == pytest.approx(7.15, abs=0.3)


def test_the_sparse_fit_approaches_the_dense_one(bayes):
    x, y = curve(300)
    line, data = "gp --lengthscale 0.9 --amplitude 1 --noise 0.2 --at 3 11 22", table(x=x, y=y)
    dense, *sparse = (
        bayes.json(line + more, data) for more in ("", " --inducing 10", " --inducing 25", " --inducing 80")
    )
    gaps = [dense["log_evidence"] - each["log_evidence"] for each in sparse]
    assert gaps[0] > gaps[1] > 0.01 > gaps[2] > 0
    for key in ("mean", "sd"):
        assert [at[key] for at in sparse[2]["predictions"]] == pytest.approx(
            [at[key] for at in dense["predictions"]], abs=0.01
        )
    assert "too smooth" in sparse[0]["warnings"][0]


def test_a_large_table_uses_inducing_points_and_says_so(bayes):
    x, y = curve(12_000)
    result = bayes.json("gp --at 5", data := table(x=x, y=y))
    assert (result["method"], result["warnings"]) == ("inducing", [])
    assert result["predictions"][0]["mean"] == pytest.approx(np.sin(5) + 0.3 * np.cos(15), abs=0.03)
    assert "inducing points" in " ".join(bayes.text("gp --lengthscale 1 --amplitude 1 --noise 0.2", data).split())


def test_no_noise_interpolates_and_repeats_need_jitter(bayes):
    line = "gp --noise 0 --lengthscale 1 --amplitude 1 --at 1 1.5 9"
    plain, repeated = (bayes.json(line, "x,y\n0,1\n1,3\n2,2\n" + more) for more in ("", "1,3\n"))
    assert (plain["jitter"], plain["warnings"]) == (0, [])
    assert 0 < repeated["jitter"] < 1e-8 and "jitter" in repeated["warnings"][0]
    for result in (plain, repeated):
        on, near, far = result["predictions"]
        assert on["mean"] == pytest.approx(3) and on["sd"] < 1e-4 < near["sd"] < far["sd"]
    assert "differ in y" in bayes.json("gp --noise 0", "x,y\n0,1\n1,3\n1,4\n2,2\n")["warnings"][0]


def test_units_and_offsets_change_nothing(bayes):
    x, y = curve(40)
    plain, moved = bayes.json("gp", table(x=x, y=y)), bayes.json("gp", table(x=1e12 + 1e5 * x, y=1e-30 * (y + 1e4)))
    assert moved["kernel"]["lengthscale"] == pytest.approx(1e5 * plain["kernel"]["lengthscale"], rel=1e-3)
    assert moved["log_evidence"] - 40 * np.log(1e30) == pytest.approx(plain["log_evidence"], abs=1e-3)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("--x a --y c --kernel cubic", "no kernel"),
        ("--x a --y c --period 2", "periodic term"),
        ("--x a b --y c --lengthscale 1 2 3", "each input"),
        ("--x a b --y c --at 1 2 3", "2 values"),
        ("--x a --y a", "twice"),
        ("--y c", "--x"),
        ("--x b --y c", "same x"),
    ],
)
def test_refusals(bayes, line, mention):
    assert mention in bayes.refusal(f"gp {line}", "a,b,c\n1,2,3\n2,2,5\n4,2,4\n")
