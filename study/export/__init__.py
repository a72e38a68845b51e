"""From the database to tidy tables, and from those to files."""

from study.export.files import write_export
from study.export.tidy import dataset_of

__all__ = ["dataset_of", "write_export"]
