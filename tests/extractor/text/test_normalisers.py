import pytest

from extractor.text.normalisers import at_level, meteor_tokeniser, terp_tokeniser


def words(normalise, line):
    return " ".join(normalise(f"{line}\n".encode()).decode().split())


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("en", "Mr. O'Neil's U.S.-based firm isn't here.", "mr. o 'neil 's us based firm isn 't here ."),
        ("en", "No. 5 said No. Then, 1,000.5 etc. went...", "no. 5 said no . then , 1,000.5 etc. went ..."),
        ("en", "“Well” \u2013 the 1990\u2019s -- ($3)", '" well " - the 1990 \'s - ( $ 3 )'),
        ("fr", "L'été qu'il", "l' été qu' il"),
        ("de", "Geht's", "geht ' s"),
    ],
)
def test_meteors(language, line, expected):
    assert words(at_level("full", meteor_tokeniser(language, {"Mr": False, "No": True})), line) == expected


def test_terps():
    assert words(terp_tokeniser(), "Bush's U.S. plan (W. 5-4), done.") == "bush 's u.s. plan ( w . 5 - 4 ) , done ."


@pytest.mark.parametrize(("level", "expected"), [("none", "Yes, 3.5!"), ("lower", "yes, 3.5!"), ("nopunct", "yes 3 5")])
def test_levels(level, expected):
    assert words(at_level(level, meteor_tokeniser("en", {})), "Yes, 3.5!") == expected


def test_a_dot_does_not_look_into_the_next_line():
    assert meteor_tokeniser("en", {})(b"It ends.\nthen\n").split() == b"It ends . then".split()
