import errno
import gzip
import os
import stat
from pathlib import Path

import pytest

from extractor.errors import InputError
from extractor.io.outputs import check_outputs, write_together
from tests.support import read, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("first", "old")
    write("second", "old")


@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError(errno.ENOSPC, "No space"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failure_in_the_second_file_leaves_both_as_they_were(failure, raised):
    def pieces():
        yield b"new"
        raise failure

    with pytest.raises(raised):
        write_together(("first", [b"new"]), ("second", pieces()))
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"first": "old", "second": "old"}


def test_links_and_permissions_are_kept():
    os.symlink("first", "link")
    os.chmod("first", 0o600)
    write_together(("link", [b"new"]))
    assert (os.readlink("link"), read("first"), stat.S_IMODE(os.stat("first").st_mode)) == ("first", b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_together(("pipe", [b"new"]))
    assert os.read(reader, 9) == b"new"
    os.close(reader)
    assert Path("pipe").is_fifo()


def test_a_suffix_compresses():
    write_together(("out.gz", [b"ne", b"w"]))
    assert gzip.decompress(read("out.gz")) == b"new"


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["new", "./new"], "both outputs"),
        (["hard link"], "would replace the input first"),
        (["absent/new"], "folder does not exist"),
        (["."], "directory"),
        ([""], "empty"),
    ],
)
def test_outputs_that_are_refused(outputs, cause):
    os.link("first", "hard link")
    with pytest.raises(InputError, match=cause):
        check_outputs(outputs, inputs=["first"])
