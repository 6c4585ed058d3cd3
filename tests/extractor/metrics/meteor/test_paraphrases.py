import pytest

from extractor.errors import InputError
from extractor.metrics.meteor.lexicon import paraphrases
from tests.support import metric_named, statistics, write


@pytest.fixture
def matched(tmp_path, monkeypatch):
    """The reference's words that each of two hypotheses matches under a table, which is always cached."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    monkeypatch.setattr(paraphrases, "MIN_CACHED_BYTES", 0)

    def count(table):
        write("table", table)
        rows = statistics(metric_named("METEOR", "jar:none,paraphrases:table"), ["many", "heaps"], [["a lot"] * 2])
        return rows[:, 22].tolist()

    return count


@pytest.mark.parametrize(
    "table",
    [
        "0.5\na lot\nmany\n",
        "\ufeff0.5\r\nmany\r\n a  lot \r\n\r\n",
        "0.5 <p>a lot</p> <p>many</p>\n\n0.1 0.2 <p>b</p> <p>c</p>",
    ],
)
def test_both_formats(matched, table):
    assert matched(table) == [2, 0]


def test_the_cache_is_made_once_and_follows_the_tables_content(matched, monkeypatch):
    assert matched("0.5\na lot\nmany\n") == [2, 0]
    assert matched("0.5\na lot\nheaps\n") == [0, 2]
    monkeypatch.delattr(paraphrases, "_compile")
    assert matched("0.5\na lot\nmany\n") == [2, 0]


DAMAGE = {
    "cut short": lambda data: data[:-4],
    "zeroed": lambda data: data[:128].ljust(len(data), b"\0"),
    "junk": lambda data: data[:128].ljust(len(data), b"\x7f"),
    "empty": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_is_made_again(matched, tmp_path, damage):
    matched("0.5\na lot\nmany\n")
    paths = sorted(tmp_path.glob("cache/multimert/paraphrases-v1-*"))
    assert len(paths) > 2
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
        assert matched("0.5\na lot\nmany\n") == [2, 0]


@pytest.mark.parametrize(
    ("table", "line"),
    [("", 1), ("0.5\na\nb\nc\nd\ne\n", 4), ("0.5\na\n", 3), ("0.5\n\nb\n", 2), ("1 <p>a</p> <p>b</p>\nc\n", 2)],
)
def test_a_faulty_table_is_refused_at_its_line(matched, table, line):
    with pytest.raises(InputError, match=f"table:{line}: expected"):
        matched(table)
