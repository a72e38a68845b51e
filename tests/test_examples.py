"""The reproductions, as far as they are quick. Expected values are published or in closed form."""

from pathlib import Path
from runpy import run_path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def example(name):
    return run_path(str(EXAMPLES / f"{name}.py"))


def test_table_3_1_is_matched_on_training_rows():
    found = example("correlation")["on_training_rows"](shifted=False)
    assert list(found.values()) == pytest.approx(
        [0.866, 0.883, 0.786, 0.835, 0.528, 0.536], abs=0.04
    )


@pytest.mark.parametrize(
    ("product", "correlated", "covariance", "expected"),
    [
        (False, False, True, [4, 36, 9, 16]),
        (False, True, False, [20, 20, 9, 16]),
        (False, True, True, [32, 32, 9, 16]),
        (True, False, True, [4, 36, 72, 72]),
        (True, True, False, [20, 20, 72, 72]),
        (True, True, True, [32, 32, 72, 72]),
    ],
)
def test_both_closed_forms(product, correlated, covariance, expected):
    found = example("fidelity")["closed_form"](product, correlated, covariance)
    assert found.tolist() == pytest.approx(expected, abs=1e-12)


def test_the_hull_test_in_three_dimensions():
    assert example("geotrust_synthetic")["hull_test"](3)["accuracy"] == pytest.approx(
        0.93, abs=0.03
    )


def test_the_baselines_spot_unseen_digits():
    script = example("out_of_distribution")
    found = script["compare"](*script["digits"]())
    # The values of an independent prototype.
    assert found.iloc[:3].tolist() == pytest.approx([0.95, 0.955, 0.975], abs=0.025)


def test_the_sampling_figure_is_drawn(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example("sampling")
    assert (tmp_path / "sampling.png").stat().st_size > 10_000
    assert "0.963" in capsys.readouterr().out
