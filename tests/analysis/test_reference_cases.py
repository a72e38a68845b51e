"""Every data set in the reference folder against R's answers (afex, emmeans, lme4, psych)."""

import json

import numpy as np
import pytest

from analysis.anova import anova
from study.tables import read_table

ANOVAS = """cowles_2b fhch_1b1w_trials fhch_1b2w_missing indometh_1w_singular laptop_2b md12_2w
obk_2b2w schiz_1b1w_missing sk2_1b2w sleepstudy_1w stroop_1b2w_missing verbagg_3w"""


@pytest.fixture
def load(reference_data):
    def read(name):
        folder = reference_data / "statistics" / name
        case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
        return case, read_table(folder / "data.csv")

    return read


def assert_rows(table, expected, **tolerance):
    for found, row in zip(table.to_dict("records"), expected, strict=True):
        row = row | (row.get("by") or {})
        for key, value in row.items():
            if value is None and key != "by":
                assert np.isnan(found[key]), (key, row)
            elif isinstance(value, str | bool):
                assert found[key] == value, (key, row)
            elif key != "by":
                assert found[key] == pytest.approx(value, **tolerance), (key, row)


@pytest.mark.parametrize("name", ANOVAS.split())
def test_anova_and_contrasts_match_afex_and_emmeans(load, name):
    case, table = load(name)
    result = anova(table, **{key: case[key] for key in ("id", "dv", "between", "within")})
    for effect in case["effects"]:
        if "eps_gg_by_formula" in effect:
            effect["eps_gg"] = effect.pop("eps_gg_by_formula")
            effect["p_gg"] = effect.pop("p_gg_by_formula")
    assert_rows(result.effects, case["effects"], rel=1e-6, abs=1e-300)
    assert result.n == case["n"]
    assert sorted(result.dropped["participant"]) == sorted(case["dropped"])
    assert result.group_sizes == (case["group_sizes"] or {})
    for each in case.get("contrasts", []):
        assert_rows(result.means(each["factor"], each["by"]), each["means"], rel=1e-6)
        assert_rows(result.contrasts(each["factor"], each["by"]), each["pairs"], rel=1e-6)
