"""The diff behind the Changes view, against real repositories."""

import os
import shutil
import subprocess

import pytest
import trio

from host.app import changes
from sessions.faults import HostError

ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": os.devnull}


def git(folder, *arguments, check=True):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    argv = ["git", *identity, "-c", "protocol.file.allow=always", "-C", folder, *arguments]
    return subprocess.run(argv, env=ENVIRONMENT, check=check, capture_output=True, text=True).stdout


def commit(folder, files):
    git(folder.parent, "init", folder.name)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Begin")
    return folder


def diff(folder, **variables):
    return trio.run(changes.uncommitted, str(folder), ENVIRONMENT | variables)


@pytest.fixture
def repo(tmp_path):
    files = {"a.txt": "one\n", "gone.txt": "bye\n", "sub/b.txt": "b\n", ".gitignore": "*.log\n"}
    return commit(tmp_path / "repo", files)


def test_the_diff_is_what_git_would_commit(repo):
    (repo / "a.txt").write_text("staged\n")
    git(repo, "add", "a.txt")
    (repo / "a.txt").write_text("two\n")
    (repo / "gone.txt").unlink()
    (repo / "sub/b.txt").rename(repo / "sub/moved.txt")
    for name in ("new file.txt", "-n", "牡蠣.txt", "line\nbreak", "noise.log"):
        (repo / name).write_text(f"{name}\n")
    (repo / "-n").chmod(0o755)
    (repo / "empty").touch()
    (repo / "image").write_bytes(b"\0\1")
    (repo / "link").symlink_to("a.txt")
    ours = diff(repo)
    git(repo, "add", "--all")
    assert ours == (True, git(repo, "-c", "core.quotePath=false", "diff", "--cached"), False)


def test_a_file_that_was_only_touched_is_no_change(repo):
    os.utime(repo / "a.txt", (1, 1))
    assert diff(repo) == (True, "", False)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_repository_without_a_commit_shows_every_file(tmp_path, hashes):
    git(tmp_path, "init", f"--object-format={hashes}")
    (tmp_path / "first.txt").write_bytes(b"caf\xe9\n")
    assert "+++ b/first.txt\n@@ -0,0 +1 @@\n+caf\ufffd\n" in diff(tmp_path).text


def test_a_subfolder_of_a_worktree_shows_only_its_own_changes(repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "tree")
    for name in ("a.txt", "sub/b.txt", "sub/new.txt"):
        (tmp_path / "tree" / name).write_text("changed\n")
    text = diff(tmp_path / "tree/sub", GIT_DIR="/nowhere").text
    named = [line for line in text.splitlines() if line.startswith("+++")]
    assert named == ["+++ b/sub/b.txt", "+++ b/sub/new.txt"]


def test_a_plain_folder_is_no_repository(tmp_path):
    assert diff(tmp_path) == (False, "", False)


def test_when_git_cannot_answer_the_reason_is_given(repo):
    with pytest.raises(HostError, match="git: No such file"):
        diff(repo, PATH="/nowhere")
    (repo / ".git/index").write_text("damaged")
    with pytest.raises(HostError, match="index"):
        diff(repo)
    shutil.rmtree(repo)
    with pytest.raises(HostError, match="No such file"):
        diff(repo)


def test_nothing_in_the_repository_is_written(repo):
    git(repo, "config", "core.splitIndex", "true")
    git(repo, "update-index", "--split-index")
    (repo / "new.txt").write_text("new\n")
    os.utime(repo / "a.txt", (1, 1))

    def contents():
        return {path: path.read_bytes() for path in repo.rglob("*") if path.is_file()}

    before = contents()
    assert "+new" in diff(repo).text
    assert contents() == before


def test_a_long_diff_is_cut_at_a_line(repo):
    for number in range(3):
        (repo / f"big{number}").write_text(f"{number} is on this line\n" * 60_000)
    result = diff(repo)
    assert result.truncated and result.text.endswith("is on this line\n")
    assert changes.MAX_BYTES - 100 < len(result.text) <= changes.MAX_BYTES


def test_untracked_files_past_the_limit_are_left_out(repo):
    for number in range(changes.MAX_UNTRACKED + 1):
        (repo / f"new{number}").touch()
    result = diff(repo)
    assert result.truncated and result.text.count("new file mode") == changes.MAX_UNTRACKED


@pytest.fixture
def program(tmp_path):
    """A script that leaves a file named `ran` beside itself."""
    script = tmp_path / "post-index-change"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    return script


def assert_only_plain_git_runs(program, repo):
    ran = program.with_name("ran")
    try:
        return diff(repo)
    finally:
        assert not ran.exists()
        git(repo, "diff", "HEAD", check=False)
        git(repo, "add", "--all", check=False)
        assert ran.exists(), "the setting does nothing, so this test proves nothing"


@pytest.mark.parametrize(
    "key",
    [
        "core.fsmonitor",
        "core.hooksPath",
        "diff.external",
        "diff.x=y.command",
        "diff.x=y.textconv",
        "filter.x=y.clean",
        "filter.x=y.process",
    ],
)
def test_a_program_that_the_repository_names_is_never_run(repo, program, key):
    (repo / ".gitattributes").write_text("*.txt diff=x=y filter=x=y\n")
    (repo / "a.txt").write_text("two\n")
    git(repo, "config", key, program.parent if key == "core.hooksPath" else program)
    if key.startswith("filter"):
        git(repo, "config", "filter.x=y.required", "true")
    assert "-one\n+two\n" in assert_only_plain_git_runs(program, repo).text


def test_a_program_that_a_submodule_names_is_never_run(repo, program, tmp_path):
    library = commit(tmp_path / "library", {"c": "c\n", ".gitattributes": "c filter=inner\n"})
    git(repo, "submodule", "add", library)
    git(repo, "commit", "-m", "Add a submodule")
    git(repo / "library", "config", "filter.inner.clean", program)
    (repo / "library/c").write_text("d\n")
    assert assert_only_plain_git_runs(program, repo).repository


def test_a_missing_object_is_never_fetched(repo, program):
    blob = git(repo, "rev-parse", "HEAD:a.txt").strip()
    (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (repo / "a.txt").write_text("two\n")
    git(repo, "remote", "add", "origin", repo)
    git(repo, "config", "remote.origin.promisor", "true")
    git(repo, "config", "remote.origin.uploadpack", program)
    with pytest.raises(HostError, match=blob):
        assert_only_plain_git_runs(program, repo)
