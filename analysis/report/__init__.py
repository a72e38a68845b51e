"""The study's report: from its tidy tables to `report.html`, `figures/` and `tables/`."""

from analysis.report.writing import Report, write_report

__all__ = ["Report", "write_report"]
