"""Where the items come from, and the model that advises on them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from study.sections import Section, Text, distinct


class Items(Section):
    file: Text = Field(description="The items table, inside the study folder.")
    options: Annotated[list[Text], AfterValidator(distinct)] = Field(
        min_length=2, max_length=12, description="The answers; the first is the positive class."
    )
    per_option: int = Field(ge=1, le=1000, description="Experimental items for each true answer.")
    id: Text | None = Field(default=None, description="The column that names each item.")
    label: Text = Field(default="label", description="The column with the true answer.")
    show: dict[Text, Text] = Field(
        default={}, description="Columns shown on every trial, each with its heading."
    )
    text: Text | None = Field(default=None, description="A column of longer text to show.")
    picture: Text | None = Field(default=None, description="A column of picture file names.")
    reviewed: bool = Field(
        default=True, description="While false, the study can be previewed but not go live."
    )


class Feature(Section):
    name: Text | None = Field(default=None, description="What participants see it called.")
    definition: str = Field(default="", description="What it means, in a sentence.")


class Model(Section):
    family: Literal["random_forest"] = Field(
        default="random_forest", description="The kind of model to fit."
    )
