"""The folder picker and the Changes view, over HTTP."""

import subprocess

import pytest

from host.app.folders import MAX_FOLDERS
from tests.support import error_of, ok


def test_the_picker_begins_at_home_and_ends_at_the_root(shared):
    assert ok(shared.get("/folders"))["path"] == str(shared.user_home)
    assert ok(shared.get("/folders", path="~/../"))["path"] == str(shared.root)
    assert ok(shared.get("/folders", path="/"))["parent"] is None


def test_only_folders_are_listed_and_dot_folders_come_last(shared, tmp_path):
    for name in ("b", ".git", "C", "a & b"):
        (tmp_path / name).mkdir()
    (tmp_path / "file").touch()
    for name, target in {"link": "b", "broken": "nothing", "loop": "loop"}.items():
        (tmp_path / name).symlink_to(target)
    listing = ok(shared.get("/folders", path=tmp_path))
    assert listing["folders"] == ["a & b", "b", "C", "link", ".git"]
    assert (listing["parent"], listing["truncated"]) == (str(tmp_path.parent), False)


def test_a_huge_folder_is_cut(shared, tmp_path):
    for number in range(MAX_FOLDERS + 1):
        (tmp_path / str(number)).mkdir()
    listing = ok(shared.get("/folders", path=tmp_path))
    assert (len(listing["folders"]), listing["truncated"]) == (MAX_FOLDERS, True)


@pytest.mark.parametrize("path", ["relative", "~nobody", "/no/such", "/dev/null", "/a\0", ""])
def test_a_path_that_is_no_folder_is_refused(shared, path):
    assert error_of(shared.get("/folders", path=path), 400)["param"] == "path"


def test_a_sessions_folder_becomes_the_most_recent(shared, tmp_path):
    session = shared.session(cwd=str(tmp_path))
    assert ok(shared.get("/folders"))["recent"][0] == session.started["cwd"]


def test_changes_show_the_diff_and_who_else_runs_in_the_folder(shared):
    (shared.folder / "sub").mkdir()
    (shared.root / "alias").symlink_to(shared.folder)
    (shared.root / "project-2").mkdir()
    ours, stopped = shared.session(), shared.session()
    stopped.do("stop")
    same, below, _ = (
        shared.session(cwd=str(shared.root / name))
        for name in ("alias", "project/sub", "project-2")
    )
    assert ok(ours.get("changes"))["repository"] is False
    subprocess.run(["git", "init", "--quiet", shared.folder], check=True)
    ours.ask("TRY echo made > new.txt")
    changes = ok(ours.get("changes"))
    assert changes["repository"] and "+++ b/new.txt\n@@ -0,0 +1 @@\n+made\n" in changes["diff"]
    assert {other["session_id"] for other in changes["shared_with"]} == {same.id, below.id}
    assert ok(stopped.get("changes"))["diff"] == changes["diff"]
    error_of(shared.get("/session/changes", session_id="unknown"), 404)
