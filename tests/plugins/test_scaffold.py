import tomllib

import pytest


def test_the_example_package_is_what_new_writes(cli, tmp_path, examples):
    written = cli("plugins", "new", "myansatz", "--directory", tmp_path, "--json").json
    assert [path.name for path in tmp_path.iterdir()] == ["qarp-plugin-myansatz"] and len(
        written["files"]
    ) == 4
    for name in written["files"]:
        copies = (parent / "qarp-plugin-myansatz" / name for parent in (tmp_path, examples))
        assert len({path.read_text() for path in copies}) == 1, name


def test_a_name_of_several_words_gives_an_importable_module(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        cli("plugins", "--json", "new", "qarp-plugin-brick-wall").json["folder"] == "qarp-plugin-brick-wall"
    )
    project = tomllib.loads((tmp_path / "qarp-plugin-brick-wall/pyproject.toml").read_text())["project"]
    assert project["entry-points"]["qarp"] == {"brick-wall": "qarp_plugin_brick_wall"}
    assert '"brick-wall"' in (tmp_path / "qarp-plugin-brick-wall/qarp_plugin_brick_wall.py").read_text()


@pytest.mark.parametrize("name", ["", "../up", "Two Words", "1st", "a--b", "x" * 41, 'q"', "name\n", "c3"])
def test_a_bad_name_writes_nothing(cli, tmp_path, name):
    assert cli("plugins", "new", name, "--directory", tmp_path).refused(repr(name))
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_left_alone(cli, tmp_path):
    (tmp_path / "qarp-plugin-mine").mkdir()
    assert cli("plugins", "new", "mine", "--directory", tmp_path).refused("already exists")
    assert [path.name for path in tmp_path.rglob("*")] == ["qarp-plugin-mine"]
