import pytest

from extractor.errors import InputError
from tests.support import metric_named, statistics, write

WORDNET = """\
# A toy\tfra\turl\tlicence
00000011-n\tfra:lemma\tbanque
00000011-n\tfra:lemma\tprêteur
00000012-n\tfra:lemma\trive
00000021-v\tfra:lemma\tmourir
00000021-v\tfra:def\tcesser de vivre
"""


@pytest.fixture
def synonyms_matched(toy_meteor, tmp_path, monkeypatch):
    """How many of the reference's words each hypothesis matches as synonyms."""
    monkeypatch.chdir(tmp_path)
    write("wordnets/fra.tab", f"{WORDNET}00000012-n\tfra:lemma:root\tbanque\n")
    write("wordnets/fra-changes.tab", "2025-02-01\tREMOVED\t00000012-n\tfra:lemma\tbanque\n")

    def count(source, reference, hypotheses, more="", links=None):
        write("source", source)
        write("links", links or "")
        settings = f"jar:{toy_meteor},m:exact stem synonym,norm:full,source:source,wordnet:wordnets,{more}"
        metric = metric_named("METEOR-WSD", settings + ",alignment:links" * bool(links))
        rows = statistics(metric, hypotheses, [[reference]], [0] * len(hypotheses))
        return (rows[:, 13] + rows[:, 15]).tolist()

    return count


@pytest.mark.parametrize(("source", "expected"), [("Les rives", [1, 0]), ("La banque", [0, 1])])
@pytest.mark.parametrize("links", [None, "0-0 1-1"])
def test_the_source_word_picks_the_sense(synonyms_matched, source, expected, links):
    assert synonyms_matched(source, "The bank", ["the shore", "the lender"], links=links) == expected


def test_without_a_link_the_sense_with_most_translations_stands(synonyms_matched):
    assert synonyms_matched("Les rives", "The bank", ["the shore", "the lender"], links="0-0") == [0, 1]


def test_wordnets_own_counts_name_the_most_frequent_sense(synonyms_matched):
    write("index.sense", "bank%1:14:00:: 00000099 2 20\nbank%1:17:01:: 00000098 1 25\n")
    assert synonyms_matched("Un mot", "The bank", ["the shore", "the lender"], "senses:index.sense") == [1, 0]


def test_links_follow_the_words_through_normalisation(synonyms_matched):
    assert synonyms_matched("banque l'rive", "It's (far-off) bank.", ["shore", "lender"], links="0-1 1-2") == [1, 0]


def test_words_for_one_source_word_are_an_expression(synonyms_matched):
    assert synonyms_matched("Ils meurent", "They pass away", ["they perish"], links="0-0 1-1 1-2") == [2]
    assert synonyms_matched("Ils meurent", "They pass away", ["they perish"], links="0-1 1-2") == [0]


def test_a_hypothesis_may_use_an_expression(synonyms_matched):
    assert synonyms_matched("Ils meurent", "They die", ["they pass away", "they pass"]) == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "un\ndeux"}, "source: has 2 lines, but reference has 1"),
        ({"links": "0-0 2-1"}, "links:1: the link is 2-1, but the source has 2 words and the reference 2"),
        ({"links": "0:0"}, "links:1: '0:0' is no link such as 0-1"),
        ({"more": "source_lang:de"}, "wordnets: has no wordnet for de; `wordnet` names .* from https"),
        ({"more": "wordnet:source"}, "source: this is no wordnet"),
        ({"more": "wordnet:,source:"}, "METEOR-WSD needs the setting wordnet:PATH, .*; and source:FILE"),
        ({"more": "m:exact stem"}, "it needs lang:en and the synonym module"),
        ({"more": "senses:source"}, "source:1: expected a sense key"),
    ],
)
def test_refusals(synonyms_matched, arguments, message):
    with pytest.raises(InputError, match=message):
        synonyms_matched(**{"source": "La rive", "reference": "The bank", "hypotheses": ["a"]} | arguments)


def test_a_folder_of_several_languages_needs_a_choice(synonyms_matched):
    write("wordnets/deu.tab", "00000012-n\tdeu:lemma\tUfer\n")
    with pytest.raises(InputError, match="has wordnets for de, fr; choose with the setting source_lang"):
        synonyms_matched("Das Ufer", "The bank", ["the shore"])
    assert synonyms_matched("Das Ufer", "The bank", ["the shore"], "source_lang:deu") == [1]
