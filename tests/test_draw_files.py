"""The commands that read draws."""

import math

import numpy as np
import pytest


def csv(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def stan(header, warmup, rows, saved="1"):
    settings = (
        f"# stan_version_major = 2\n#  num_warmup = {2 * len(warmup) - 1}\n#  save_warmup = {saved}\n#  thin = 2\n"
    )
    return settings + csv(header, warmup) + csv("# Adaptation terminated", rows) + "# Elapsed Time: 1\n"


@pytest.mark.parametrize(("draws", "saved"), [(50, "1"), (8000, "true")])
def test_waic_drops_saved_warm_up(bayes, draws, saved):
    logs = np.random.default_rng(0).normal(-1, 0.2, (draws, 3))
    found = bayes.json("waic", stan("lp__,log_lik.1,log_lik.2", logs - 5, logs, saved))
    assert found["draws"] == draws
    assert found["lppd"] == pytest.approx(np.log(np.exp(logs[:, 1:]).mean(axis=0)).sum(), rel=1e-12)
    assert "warm-up" in bayes.refusal("waic", stan("lp__,log_lik.1,log_lik.2", logs, []))


@pytest.mark.parametrize(
    ("flags", "ratio"),
    [
        ("--target 'exp(-x^2/2)' --current-x 1 --proposed-x 2", math.exp(-1.5)),
        ("--log-target=-x^2/2 --current-x 1 --proposed-x -2 --q-forward 0.1 --q-reverse 0.3", 3 * math.exp(-1.5)),
        ("--target x --current-x 1 --proposed-x 2 --log --q-forward -1 --q-reverse -3", 2 * math.exp(-2)),
        ("--target 'm^4000*(1-m)^4000' --current-x 0.5 --proposed-x 0.51", 0.9996**4000),
        ("--target '(t>0)*sqrt(t)' --current-x 1 --proposed-x -1", 0),
        ("--target 'b/a' --current-x 1 2 --proposed-x 3 4", 1.5),
    ],
)
def test_a_move_under_a_typed_target(bayes, flags, ratio):
    assert bayes.json(f"mh-accept {flags}")["ratio"] == pytest.approx(ratio)
    assert "The target is" in bayes.text(f"mh-accept {flags} --u 0.5")


def test_a_table_of_points(bayes):
    moves = bayes.json("mh-accept --target x", "current-x,proposed-x,u\n4,3,0.75\n4,1,0.2\n")["moves"]
    assert [(move["ratio"], move["accepted"]) for move in moves] == [(0.75, False), (0.25, True)]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--target x --current-x 1 --proposed-x -1", "negative or undefined at x = -1"),
        ("--target x --current-x 0 --proposed-x 0", "0/0"),
        ("--target x*y --current-x 1 --proposed-x 2", "variables x, y"),
        ("--target x --current-x 1", "--proposed-x"),
        ("--target x --current 1 --proposed 2", "--current-x"),
        ("--current-x 1 --proposed-x 2", "--target"),
        ("--target x --log --current-x 1 --proposed-x 2", "--log-target"),
    ],
)
def test_a_move_that_cannot_be_judged(bayes, flags, said):
    assert said in bayes.refusal(f"mh-accept {flags}")
