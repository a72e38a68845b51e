"""What analysts did before and after an explanation tool's launch."""

from analysis.deployment.summary import Summary, summarize

__all__ = ["Summary", "summarize"]
