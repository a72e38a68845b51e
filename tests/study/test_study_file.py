import shutil
from importlib.resources import files

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from study.errors import InputError
from study.folder import load_study, study_name
from tests.made_up import spam_settings


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = tmp_path_factory.mktemp("study") / "spam"
    return shutil.copytree(files("study") / "templates/spam", copy)


def complaints(folder, written):
    (folder / "study.toml").write_text(tomlkit.dumps(written), encoding="utf-8")
    with pytest.raises(InputError) as error:
        load_study(folder)
    return str(error.value).splitlines()[1:]


def test_every_error_comes_at_once_with_its_place_and_remedy(folder):
    written = spam_settings()
    written["items"]["per_option"] = 50
    written["procedure"] = {"catch_trails": 8, "break_every": "often", "blocks": ["visualisation"]}
    written["within"]["visualization"]["3-graph"]["display"] = "pie"
    written["between"]["model_accuracy"]["50%"]["advice_accuracy"] = 50
    lines = [line.removeprefix("study.toml: ") for line in complaints(folder, written)]
    found = dict(line.split(": ", 1) for line in lines)
    expected = {
        "items.per_option": "Use 40 or 80",
        "procedure.catch_trails": "Did you mean catch_trials",
        "procedure.break_every": "Write a whole number",
        "procedure.blocks": "Did you mean visualization",
        "within.visualization.3-graph.display": 'Choose from: "graph", "table"',
        "between.model_accuracy.50%.advice_accuracy": 'Write it like "7/8"',
    }
    assert found.keys() == expected.keys()
    assert all(remedy in found[place] for place, remedy in expected.items()), found


def test_two_factors_cannot_set_one_setting_or_take_a_column_name(folder):
    written = spam_settings()
    written["between"]["advice"] = {"few": {"features": 1}, "many": {"features": 9}}
    found = "\n".join(complaints(folder, written))
    assert "between.advice: a column of the export already has this name" in found
    assert "between.advice also sets `features`" in found


def test_a_design_with_too_many_lists_is_refused(folder):
    written = spam_settings()
    written["items"]["per_option"] = 960
    written["within"]["round"] = {f"r{n}": {} for n in range(24)}
    written["procedure"]["blocks"] = ["round", "visualization"]
    assert "lists or more" in complaints(folder, written)[0]


def test_a_factor_with_too_many_levels_is_counted(folder):
    written = spam_settings()
    written["between"]["site"] = {f"s{n}": {} for n in range(25)}
    assert "this has 25 entries. Give it at most 24." in complaints(folder, written)[0]


def test_a_half_edited_file_still_names_its_study(folder):
    complaints(folder, spam_settings() | {"seed": "none yet"})
    assert study_name(folder) == "spam"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'name = "spam"\ntitle = no quotes', "line 2"),
        ('title = "Étude"'.encode("cp1252"), "UTF-8"),
        (b"a = " + b"[" * 5000, "nested"),
        (b"a = " + b"9" * 5000, "thousands of digits"),
        (b"a." * 50_000 + b"a = 1", "dots deep"),
        (b"#" * 3_000_000, "over 2 MB"),
    ],
    ids=["syntax", "encoding", "nesting", "dots", "digits", "size"],
)
def test_an_unreadable_file_names_the_cause(folder, content, cause):
    (folder / "study.toml").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_study(folder)


def test_a_file_saved_by_notepad_reads_the_same(folder):
    text = tomlkit.dumps(spam_settings())
    (folder / "study.toml").write_text(text, encoding="utf-8")
    clean = load_study(folder).model_dump()
    (folder / "study.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_study(folder).model_dump() == clean


def places(section, path=()):
    for key, value in section.items():
        yield (*path, key)
        if isinstance(value, dict):
            yield from places(value, (*path, key))


ODD = [0, -1, 10**15, 1.5, float("nan"), True, "", "1/0", "1e999999999", "x", [], [1], {}, {"x": 1}]


@settings(max_examples=150)
@given(st.sampled_from(list(places(spam_settings()))), st.sampled_from([None, *ODD]))
def test_any_edit_loads_or_is_explained(folder, path, value):
    section = written = spam_settings()
    for key in path[:-1]:
        section = section[key]
    section[path[-1]] = value
    if value is None:
        del section[path[-1]]
    (folder / "study.toml").write_text(tomlkit.dumps(written), encoding="utf-8")
    try:
        assert load_study(folder).name
    except InputError as error:
        assert all(line.startswith("study.toml: ") for line in str(error).splitlines()[1:])
