import pytest

from study.percentages import percent


@pytest.mark.parametrize(
    ("share", "margin", "text"),
    [
        (0, 1, "0%"),
        (1, 1, "100%"),
        (1 - 1e-12, 1, "100%"),
        (0.873, 1, "87%"),
        (0.873, 0.01, "87.3%"),
        (0.997, 1, "99.70%"),
        (0.99999, 1, ">99.99%"),
        (1 / 400_000, 1, "<0.01%"),
    ],
)
def test_nearly_all_and_nearly_none_stay_apart_from_all_and_none(share, margin, text):
    assert percent(share, margin) == text
