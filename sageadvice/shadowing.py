"""Our inner packages have everyday names, which a researcher's own script can hide."""

from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("study", "stimuli", "analysis", "webapp", "migrations")


def refuse_shadows() -> None:
    ours = Path(__file__).resolve().parent.parent
    for package in PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent != ours / package:
            raise ImportError(
                f"{spec.origin} hides sageadvice's own `{package}` package. "
                f"Rename it, for example to my_{package}."
            )
