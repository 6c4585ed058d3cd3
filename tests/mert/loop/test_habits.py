"""What Moses' other programs and its users expect of the loop, and the slips that they make."""

import re
from pathlib import Path

import pytest

from tests.support import NBEST, REFERENCE, as_lines, read, write

CONFUSION_NETWORKS = "".join(f"{word} 0.6 {word}s 0.4\nici 1.0\n\n" for word in ("un", "deux", "trois"))
# multimert-decode would take each line of its input for a sentence
IGNORE_INPUT = """
if "-input-file" in sys.argv:
    at = sys.argv.index("-input-file")
    del sys.argv[at : at + 2]
"""
CORRECTIONS = """\
S he go to school
A 1 2|||Verb|||goes|||REQUIRED|||-NONE-|||0

S she like a apples
A 1 2|||Verb|||likes|||REQUIRED|||-NONE-|||0
A 2 3|||Det||||||REQUIRED|||-NONE-|||0
"""


def final_score():
    """As the pages of Moses' experiment manager find it."""
    config = read("mert-work/moses.ini").decode()
    assert re.search(r"(?m)^# We were before running iteration \d+$", config)
    return float(re.search(r"(?m)^# BLEU ([\d.]+) on dev .*source$", config)[1])


def test_the_experiment_managers_grid_options_do_no_harm_without_jobs(system):
    system.tune("--queue-flags=-l mem_free=8G", "--cache-model", "cache", "--mertargs=--sctype TER")
    assert final_score() == 1
    assert "--queue-flags is not used without --jobs" in system.log


@pytest.mark.parametrize(("section", "options"), [("[inputtype]\n1\n", []), ("", ["--decoder-flags=-inputtype 1"])])
def test_the_input_type_may_be_given_only_to_the_decoder(system, section, options):
    system.configure("LM0= 1\nTM0= 0", section)
    write("source", CONFUSION_NETWORKS)
    system.change_decoder(before=IGNORE_INPUT)
    system.tune(*options)
    assert final_score() == 1


def test_grammar_correction(system):
    texts = ["he go to school", "he goes to school", "she like a apples", "she likes apples"]
    write("source", as_lines(texts[::2]))
    write("ref", CORRECTIONS)
    write("nbest", as_lines(f"{at // 2} ||| {text} ||| LM0= -{at % 2} TM0= {at % 2}" for at, text in enumerate(texts)))
    system.tune("--mertargs=--sctype M2SCORER --scconfig beta:0.5,max_unchanged_words:2,ignore_whitespace_casing:false")
    assert final_score() == 1


def test_a_new_run_in_a_used_folder_starts_from_its_config(system):
    system.tune("--max=1")
    system.configure("LM0= 0.5\nTM0= -0.5")
    system.tune("--max=1")
    assert "LM0= 0.5 TM0= -0.5" in system.calls[1]


def test_a_decoder_that_fails_later_costs_no_finished_run(system):
    system.use_example()
    options = ("--sctype=BLEU:2,TER:1", "--max=3")
    write("before-2.sh", "echo the language model is unreadable >&2; exit 1")
    assert "the language model is unreadable" in system.refusal(*options)
    assert not Path("mert-work/moses.ini").exists()
    Path("before-2.sh").unlink()
    resumed = system.tune(*options, "--continue")
    assert len(system.calls) == 3
    assert resumed == system.tune(*options, folder="unbroken")


class TestSlips:
    def refusal(self, system, *options):
        message = system.refusal(*options)
        assert not system.calls
        assert not Path("mert-work/moses.ini").exists()
        return message

    def test_a_misspelt_metric(self, system):
        assert "there is no metric 'BLUE'" in self.refusal(system, "--sctype=BLUE:1")

    def test_the_config_in_the_decoders_place(self, system):
        system.arguments[2] = "moses.ini"
        assert "moses.ini: the decoder is not an executable file" in self.refusal(system)

    def test_references_of_another_set(self, system):
        write("ref", REFERENCE + "one line more\n")
        assert re.search("source: has 3 lines, but .*ref has 4", self.refusal(system))

    def test_a_decoder_that_shows_no_weights(self, system):
        system.change_decoder(before="sys.exit()\n")
        assert "-show-weights" in self.refusal(system)

    def test_start_weights_that_are_all_0(self, system):
        system.configure("LM0= 0\nTM0= 0")
        assert "zero" in self.refusal(system)

    def test_a_decoder_that_stops_before_the_last_sentence(self, system):
        write("nbest", NBEST[: NBEST.index("2 |||")])
        system.change_decoder(before=IGNORE_INPUT)
        assert re.search(r"run1\.best100\.out.*sentence 2", system.refusal())
