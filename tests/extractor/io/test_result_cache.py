import pytest

from extractor.errors import InputError
from extractor.io.result_cache import cached


@pytest.fixture
def computed(tmp_path, monkeypatch):
    """Returns those of the inputs that had to be computed."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def ask(inputs, producer="model"):
        seen = []
        found = cached(producer, inputs, lambda new: seen.extend(new) or [text.upper().encode() * 1000 for text in new])
        assert found == {text: text.upper().encode() * 1000 for text in inputs}
        return seen

    return ask


def test_each_result_is_computed_once_for_each_producer(computed, tmp_path):
    assert computed(["secret", "b", "secret"]) == ["secret", "b"]
    assert computed(["b", "c"]) == ["c"]
    assert computed(["b"], "another") == ["b"]
    assert b"secret" not in (tmp_path / "multimert" / "results-v1.sqlite").read_bytes()


def test_the_file_stays_under_its_limit_and_keeps_what_is_in_use(computed, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMERT_CACHE_MB", "1")
    for start in range(100, 900, 50):
        assert ("kept" in computed(["kept", *map(str, range(start, start + 50))])) == (start == 100)
        assert (tmp_path / "multimert" / "results-v1.sqlite").stat().st_size <= 10**6
    assert computed(["100", "899"]) == ["100"]


def test_a_limit_of_0_stores_nothing(computed, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIMERT_CACHE_MB", "0")
    assert computed(["a"]) == computed(["a"]) == ["a"]
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("MULTIMERT_CACHE_MB", "lots")
    with pytest.raises(InputError, match="MULTIMERT_CACHE_MB"):
        computed(["a"])


def test_what_is_damaged_is_computed_again(computed, tmp_path):
    computed(["a", "b"])
    path = tmp_path / "multimert" / "results-v1.sqlite"
    path.write_bytes(path.read_bytes().replace(b"AAAA", b"AXAA", 1))
    assert computed(["a", "b"]) == ["a"]
    path.write_text("damaged" * 100)
    assert (computed(["b"]), computed(["b"])) == (["b"], [])


def test_a_file_with_any_byte_of_its_header_or_schema_damaged_is_rebuilt(computed, tmp_path):
    computed(["a"])
    path = tmp_path / "multimert" / "results-v1.sqlite"
    whole = path.read_bytes()
    schema = whole.index(b"CREATE TABLE")
    for position in [*range(120), *range(schema - 30, schema + 90)]:
        for flipped_bits in (0x01, 0x80):
            damaged = bytearray(whole)
            damaged[position] ^= flipped_bits
            path.unlink()  # ext4 would wait for the disk after truncating a file
            path.write_bytes(damaged)
            computed(["a", "b"])
            assert computed(["b"]) == []
