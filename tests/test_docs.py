import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sageadvice
from sageadvice.cli import app
from study.folder import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_every_setting_and_command_is_in_the_reference():
    for path, text in runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run python docs/write_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, name


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize(
    ("page", "results"),
    [
        ("README.md", ["report/report.html"]),
        ("docs/tutorial.md", ["protocol/protocol.html", "audit/report.html", "export/trials.csv"]),
    ],
)
def test_the_commands_work_as_written(page, results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(ROOT / page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "sageadvice"
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, line + done.output
    assert [name for name in results if not (tmp_path / name).is_file()] == []


def test_the_tutorials_edit_to_the_study_file_is_valid(tmp_path):
    [edit] = blocks(ROOT / "docs/tutorial.md", "toml")
    sageadvice.init(tmp_path / "spam")
    path = tmp_path / "spam/study.toml"
    edited = re.sub(r"^\[recruiting\]\n(.+\n)+", edit, path.read_text("utf-8"), flags=re.M)
    path.write_text(edited, "utf-8")
    recruiting = load_study(path.parent).recruiting
    assert (recruiting.recruiter, recruiting.pilot) == ("prolific", True)


def test_the_python_example_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example], names = blocks(ROOT / "docs/commands.md", "python"), {}
    exec(example, names)
    assert names["trials"]["position"].max() == 88
