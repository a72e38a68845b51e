"""The Python twin of `schema`."""

from typing import Any

from study.definition import Study


def schema() -> dict[str, Any]:
    """Return the JSON Schema of `study.toml`."""
    return Study.model_json_schema()
