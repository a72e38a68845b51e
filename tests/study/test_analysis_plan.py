import pytest

from study.analysis_plan import planned_analyses, problems
from study.definition import Study
from tests.made_up import small_settings, spam_settings


@pytest.mark.parametrize(
    ("settings", "place", "words"),
    [
        ({"outcome": "corect"}, "outcome", "Did you mean correct?"),
        ({"outcome": "confidence"}, "outcome", "records no"),
        ({"between": "visualization"}, "between", "Move it to `within`"),
        ({"between": ["trust"]}, "between", "trust_split"),
        ({"within": ["correct"]}, "within", "used twice"),
        ({"where": {"visualization": "3-grph"}}, "where.visualization", "3-graph"),
        ({"where": {"speed": "fast"}}, "where", "not a factor"),
        ({"outcome": "trust", "within": ["visualization"]}, "outcome", "one value a person"),
        ({"equivalence": 5}, "equivalence", "write 0.05"),
        ({"follow_ups": [{"compare": "visualization"}]}, "follow_ups[1]", "of this analysis"),
    ],
)
def test_a_faulty_analysis_is_named_with_its_remedy(settings, place, words):
    analyses = {"mine": {"outcome": "correct"} | settings}
    [(found, problem)] = problems(Study.model_validate(spam_settings() | {"analyses": analyses}))
    assert found == f"analyses.mine.{place}"
    assert words in problem


def test_default_analyses_leave_out_what_an_unaided_arm_cannot_vary():
    arms = {"alone": {"advice": "withheld"}, "aided": {"advice": "after_first_answer"}}
    settings = small_settings(between={"help": arms}, trial={"advice_accuracy": "1/2"})
    planned = planned_analyses(Study.model_validate(settings))
    assert {name: analysis.factors for name, analysis in planned.items()} == {
        "accuracy": ["help"],
        "rt": ["help"],
        "right_advice": [],
        "wrong_advice": [],
        "switched": [],
    }
