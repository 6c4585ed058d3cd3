"""The user's copy of Meteor 1.5. Its jar is a zip file that holds the word lists, so no Java runs."""

import os
import zipfile
import zlib
from glob import escape, glob

from extractor.errors import InputError
from extractor.text.languages import NAMES

DESCRIPTION = "the folder of Meteor 1.5, from https://www.cs.cmu.edu/~alavie/METEOR/"


class MeteorFolder:
    """Reads one language's resources from a copy of Meteor 1.5."""

    def __init__(self, path: str, language: str) -> None:
        """Takes the path of the folder, or of the jar in it."""
        jars = [path]
        if os.path.isdir(path):
            jars = sorted(glob(os.path.join(escape(path), "meteor*.jar")))
        if not jars or not os.path.isfile(jars[-1]):
            raise InputError(f"there is no meteor-1.5.jar here; the key jar names {DESCRIPTION}", path)
        self.jar = jars[-1]
        self._name = NAMES[language][0]
        short_name = {"cs": "cz", "sv": "se"}.get(language, language)
        self.paraphrases = os.path.join(os.path.dirname(self.jar), "data", f"paraphrase-{short_name}.gz")
        self.lines("function/english.words")  # refuses a jar that is not Meteor's

    def function_words(self) -> frozenset[str]:
        """Returns the language's function words."""
        return frozenset(self.lines(f"function/{self._name}.words", may_lack=True))

    def abbreviations(self) -> dict[str, bool]:
        """Returns the words after which a dot ends no sentence, and whether that holds only before a number."""
        abbreviations = {}
        for line in self.lines(f"nonbreaking/{self._name}.prefixes", may_lack=True):
            words = line.split()
            if words and not words[0].startswith("#"):
                abbreviations[words[0]] = words[1:2] == ["#NUMERIC_ONLY#"]
        return abbreviations

    def pairs(self, kind: str) -> dict[str, str]:
        """Returns a file of synonym/, whose entries have two lines each."""
        lines = self.lines(f"synonym/{self._name}.{kind}")
        return dict(zip(lines[::2], lines[1::2], strict=False))

    def lines(self, member: str, *, may_lack: bool = False) -> list[str]:
        """Returns the lines of one file in the jar."""
        try:
            with zipfile.ZipFile(self.jar) as jar:
                if may_lack and member not in jar.namelist():
                    return []
                return jar.read(member).decode().splitlines()
        except KeyError:
            raise InputError(f"has no {member}; the key jar names {DESCRIPTION}", self.jar) from None
        except (zipfile.BadZipFile, zlib.error, UnicodeDecodeError):
            raise InputError(f"this is not a whole jar; the key jar names {DESCRIPTION}", self.jar) from None
