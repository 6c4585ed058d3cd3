import pytest

from tests.support import NBEST, REFERENCE, blocks, read, write

EXTRACT = ("extractor", "-r", "ref", "-n", "nbest")


def test_default_outputs_and_getopt_spellings(cli):
    cli.extract("-s", "TER")
    cli.run("extractor", "--sct=BLEU", "--ref", "ref", "-nnbest", "-sTER", "--verb", "3", "--thr=0")
    assert (read("features.data"), read("statscore.data")) == (read("f"), read("s"))


def test_duplicates(cli):
    once = blocks(cli.extract("-n", "nbest,nbest")[0])
    assert [len(rows) for rows in once.values()] == [2, 2, 2]
    assert blocks(cli.extract("-n", "nbest,nbest", "-d")[0]) == {id: rows * 2 for id, rows in once.items()}


def test_lists_that_cover_some_sentences_each(cli):
    lines = NBEST.splitlines(keepends=True)
    write("a,b", "".join(lines[4:]))
    write("c", "".join(lines[:4]))
    assert list(blocks(cli.extract("-n", r"a\,b,c")[1])) == [2, 0, 1]


def test_each_member_has_its_own_factors_and_filter(cli):
    write("ref", "a|X b|Y\n")
    write("nbest", "0 ||| A|X c|Y ||| 1 ||| 0\n")
    _, scores = cli.extract("-s", "TER,TER,TER,TER", "-f", "0,1,0,", "-l", r",,tr A\, a\,,sed s/c/b/")
    assert blocks(scores)[0][0].split()[::3] == ["200", "0", "100", "100"]


def test_a_lone_metrics_filter_keeps_its_commas(cli):
    write("ref", REFERENCE.replace(" ", ","))
    assert blocks(cli.extract("-s", "TER", "-l", "tr , ' '")[1])[0][1] == "0 700 0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--nbset", "x"), "option --nbset not recognized"),
        (("--sc", "x"), "option --sc not a unique prefix"),
        (("ref",), "'ref' belongs to no option"),
        (("-T", "many"), "--threads: 'many' is not a whole number"),
        (("-r", ""), "the metric needs references"),
        (("-n", ""), "give n-best lists"),
        (("-E", "f"), "1 feature file but 0 score files"),
        (("-F", "nbest"), "nbest: this output would replace the input nbest"),
        (("-S", "./ref"), "./ref: this output would replace the input ref"),
        (("-r", "ref,init.opt,absent"), "absent: No such file"),
        (("-r", "ref,nbest"), "nbest: this is an n-best list"),
        (("-s", "BLEU,TER", "-f", "0"), "--factors has 1 item for BLEU,TER"),
        (("-f", "first"), "--factors first: expected"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(cli, arguments, message):
    assert cli.refusal(*EXTRACT, *arguments).startswith(message)


def test_binary_files_refuse_sparse_features(cli):
    write("nbest", NBEST.replace("TM0= -6", "TM0= -6 word_town= 1"))
    assert "word_town" in cli.refusal(*EXTRACT, "-b")
