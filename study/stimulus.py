"""The frozen stimulus set: all that trials show, with no model or table behind it."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict, JsonValue

# How values are frozen. Pages put them into the study's own words.
YES, NO, MISSING = "Yes", "No", "Missing"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Reason(Frozen):
    """One feature's part in a verdict."""

    feature: str  # the column; its readable name is wording, and stays in the study file
    value: str
    word: str = ""  # set if the feature is one word of a text column
    weight: float  # positive is toward the verdict being explained
    rule: str = ""  # the inequality that holds, such as "≥ 3.5", for the `rules` display
    precision: float | None = None  # of the rule made of this reason and those before it
    change_to: str = ""  # the value that would change the verdict, for the `changes` display


class Item(Frozen):
    id: str
    truth: str
    prediction: str
    rival: str  # the model's runner-up: the verdict shown when advice is flipped
    confidence: float
    shown: dict[str, str] = {}  # the `items.show` columns
    text: str = ""
    picture: str = ""  # a key of the version's pictures
    geotrust: dict[str, float | None] = {}
    # By explainer, then by verdict (the prediction and its rival); strongest reason first.
    reasons: dict[str, dict[str, list[Reason]]] = {}


class StimulusSet(Frozen):
    items: list[Item] = []  # in rotation order
    practice: list[Item] = []
    example: Item | None = None  # for the instructions, and for pictures of the displays
    provenance: dict[str, JsonValue] = {}  # seed, library versions, variants, accuracies

    @property
    def every_item(self) -> list[Item]:
        return self.items + self.practice + ([self.example] if self.example else [])

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items + self.practice}

    def pool(self, truth: str, *, errors: bool) -> list[str]:
        """Return the items of one true label that the model got wrong, or else right."""
        return [
            item.id
            for item in self.items
            if item.truth == truth and (item.prediction != truth) == errors
        ]
