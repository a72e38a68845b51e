"""Who comes, how many, and how they are sent back."""

from typing import Literal

from pydantic import Field

from study.sections import Section


class Recruiting(Section):
    recruiter: Literal["open", "prolific", "sona", "connect"] = Field(
        default="open", description="Where participants come from."
    )
    target: int = Field(default=100, ge=1, description="Usable participants wanted, over all arms.")
    cap: int | None = Field(
        default=None, ge=1, description="Turn people away while this many places are held."
    )
    pilot: bool = Field(default=False, description="Pay arrivals, but keep their data apart.")
    timeout_minutes: float = Field(
        default=180, gt=0, le=525_600, description="How long an unfinished run holds its place."
    )
