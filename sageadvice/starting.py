"""`init`: a new study folder, from a template or from the researcher's own items."""

import re
import shutil
import unicodedata
from pathlib import Path

import tomlkit

import study
from sageadvice.opening import Folder
from study.errors import InputError, suggest
from study.folder import STUDY_FILE

TEMPLATES = Path(study.__file__).parent / "templates"
IGNORED = "# Stimuli can be rebuilt, and participants' data must stay private.\nbuild/\ndata/\n"


def templates() -> list[str]:
    return sorted(file.parent.name for file in TEMPLATES.glob(f"*/{STUDY_FILE}"))


def init(folder: Folder, template: str | None = None) -> Path:
    """Make a study folder, and return its path. Nothing is ever overwritten."""
    folder, template = Path(folder), template or "spam"
    if (folder / STUDY_FILE).exists():
        raise InputError(f"{folder} already holds a study. Name a new folder.")
    if template not in templates():
        raise InputError(f'The template "{template}" is unknown. {suggest(template, templates())}')
    shutil.copytree(TEMPLATES / template, folder, dirs_exist_ok=True)
    settings = tomlkit.parse((folder / STUDY_FILE).read_text(encoding="utf-8"))
    settings["name"] = _name(folder)
    (folder / STUDY_FILE).write_text(tomlkit.dumps(settings), encoding="utf-8")
    (folder / ".gitignore").write_text(IGNORED, encoding="utf-8")
    shutil.copyfile(TEMPLATES / "analyze.py.txt", folder / "analyze.py")
    return folder


def _name(folder: Path) -> str:
    plain = unicodedata.normalize("NFKD", folder.resolve().name).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w-]+", "-", plain).strip("-_")[:64] or "study"
