"""The cleaning rules and analyses, declared before data arrives."""

from pydantic import Field

from study.sections import Name, Section


class Cleaning(Section):
    max_catch_missed: int = Field(
        default=1, ge=0, description="Exclude people who miss more catch trials than this."
    )
    idle_minutes: float | None = Field(
        default=None, gt=0, description="First drop trials that took this long or longer."
    )
    max_sd: float | None = Field(
        default=None, gt=0, description="Then drop trials this many SDs from the person's mean."
    )
    max_seconds: float | None = Field(
        default=None, gt=0, description="Also drop trials longer than this."
    )


class Analysis(Section):
    outcome: Name = Field(description="The column to analyse.")
    between: list[Name] = Field(default=[], description="Factors that vary between people.")
    within: list[Name] = Field(default=[], description="Factors that vary within people.")
