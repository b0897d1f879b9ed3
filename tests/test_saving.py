import csv
import os

import numpy as np
import pytest

from bayes.cli.saving import saving
from bayes.errors import InputError


def test_numbers_are_whole_and_text_stays_text(tmp_path):
    with saving(str(tmp_path / "out.csv"), "--save", []) as file:
        file.write_columns({"=name": ["-1", 'a,"b"\n'], "x": np.array([1 / 3, np.nan]), "n": np.array([-1, 2])})
        file.write_columns({"=name": ["c"], "x": np.array([1e-300]), "n": np.array([3])})
    with open(tmp_path / "out.csv", newline="") as stream:
        assert list(csv.reader(stream)) == [
            ["'=name", "x", "n"],
            ["'-1", repr(1 / 3), "-1"],
            ['a,"b"\n', "NA", "2"],
            ["c", "1e-300", "3"],
        ]


def test_an_interrupted_run_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), saving(str(path), "--save", []) as file:
        file.write_matrices(["x"], np.ones((3, 1)))
        raise KeyboardInterrupt
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["out.csv"]


@pytest.mark.parametrize(
    ("path", "said"),
    [("link.csv", "is an input"), ("no/out.csv", "cannot be written"), (".", "folder"), ("-", "stdout"), ("b", "both")],
)
def test_an_unusable_path_is_refused_before_the_work(tmp_path, monkeypatch, path, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("1")
    os.symlink("in.csv", "link.csv")
    with pytest.raises(InputError, match=said), saving("./b", "--other", []), saving(path, "--save", ["in.csv"]):
        pytest.fail("the work began")
