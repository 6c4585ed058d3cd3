"""How a score file's statistics were made, so that no later step takes them for something else.

The provenance ends the file's first line, where Moses' tools do not look, and so it moves with the file. A file that
must stay Moses' byte for byte has its provenance in a hidden file beside it, which names its size and time of writing.
"""

import json
import os
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from extractor.corpus.references import References
from extractor.errors import InputError
from extractor.io.inputs import checksum_of, is_stream
from extractor.io.outputs import write_text
from extractor.io.versioned import parse_versioned, read_versioned
from extractor.objective.objective import Member
from extractor.objective.registry import setting_of
from extractor.text.style import NONE

FORMAT_VERSION = 1
CHECKSUMS = {"references": "other references", "filter": "another --filter", "files": "other resource files"}


@dataclass(frozen=True)
class Provenance:
    """Records how one member's statistics were made. Its filter is only a checksum, so no file can run a command."""

    member: Member
    checksums: Mapping[str, int]

    @classmethod
    def of(cls, member: Member, references: References | None) -> Self:
        """Records how this member's statistics are made from these references."""
        texts = []
        if references and member.metric().styles():
            texts = sorted(references.content().split(b"\0"))
        checksums = {
            "references": zlib.crc32(b"\0".join(texts)),
            "filter": zlib.crc32(os.fsencode(member.filter)),
            "files": _files(member),
        }
        return cls(portable(member), checksums)

    def difference(self, other: Self, given_anew: Collection[str]) -> str | None:
        """Returns how the other statistics were made differently, as in `case:true, not case:false`."""
        differing = (cause for name, cause in CHECKSUMS.items() if self.checksums[name] != other.checksums[name])
        return settings_difference(self.member, other.member, given_anew) or next(differing, None)

    def conflict(self, asked: Member) -> str | None:
        """Returns how these statistics differ from what a member asks for, or None.

        The member's paths need not exist, since an optimiser does not read them.
        """
        checksums = dict(self.checksums)
        if _paths(asked) != _paths(self.member):
            with suppress(InputError, OSError):
                checksums["files"] = _files(asked)
        return replace(self, member=asked, checksums=checksums).difference(self, given_anew=dict(asked.settings))


def portable(member: Member) -> Member:
    """Returns the settings with full paths, and without what belongs to one list or is a command."""
    values = {key: "" if setting_of(member.label, key).per_list else value for key, value in member.settings}
    return replace(member, settings=tuple((values | _paths(member)).items()), filter="")


def settings_difference(ours: Member, theirs: Member, given_anew: Collection[str] = ()) -> str | None:
    """Returns the first setting in which two members differ, or None.

    Paths are not compared, nor are those keys in `given_anew` that change only the formula.
    """
    first = _comparable(ours, given_anew)
    second = _comparable(theirs, given_anew)
    for key in first | second:
        if first.get(key, "") != second.get(key, ""):
            return f"{key}:{second.get(key) or 'unset'}, not {key}:{first.get(key) or 'unset'}"
    return None


def _comparable(member: Member, given_anew: Collection[str]) -> dict[str, str]:
    values = {"factors": "|".join(map(str, member.factors))}
    for key, value in portable(member).settings:
        if not (key in given_anew and setting_of(member.label, key).only_formula):
            values[key] = "PATH" if key in _paths(member) else str(value)
    return values | member.metric().implied_settings()


def _paths(member: Member) -> dict[str, str]:
    paths = {}
    for key, value in member.settings:
        setting = setting_of(member.label, key)
        if value not in ("", None, NONE) and setting.names_path(value) and not setting.per_list:
            paths[key] = os.path.abspath(value)
    return paths


def _files(member: Member) -> int:
    checksums = [checksum_of(path) for path in member.metric().files() if not is_stream(path)]
    return zlib.crc32(repr(checksums).encode())


def format_provenance(members: Sequence[Provenance], **more: object) -> str:
    """Returns the members' provenance as one line of JSON."""
    listed = [provenance.member.to_json() | {"checksums": provenance.checksums} for provenance in members]
    return json.dumps({"format_version": FORMAT_VERSION, **more, "members": listed}, separators=(",", ":"))


def write_beside(score_path: str, members: Sequence[Provenance]) -> None:
    """Stores the provenance in a hidden file beside the score file, unless that is a stream."""
    if not is_stream(score_path):
        write_text(_beside(score_path), format_provenance(members, of_file=_stamp(score_path)) + "\n")


def read_provenance(score_path: str, in_header: str) -> list[Provenance]:
    """Returns each member's provenance; or none, for a file that has no provenance or was since replaced."""
    path = score_path if in_header else _beside(score_path)
    if in_header:
        fields = parse_versioned(in_header, path, FORMAT_VERSION, "extractor")
    else:
        fields = read_versioned(path, FORMAT_VERSION, "extractor") if os.path.isfile(path) else {}
        if not fields or fields.get("of_file") != _stamp(score_path):
            return []
    try:
        provenances = []
        for member in fields["members"]:
            checksums = {name: int(member["checksums"][name]) for name in CHECKSUMS}
            provenances.append(Provenance(Member.from_json(member), checksums))
        return provenances
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise InputError(f"its account of how it was extracted is damaged ({error})", path, 1) from None


def _beside(score_path: str) -> str:
    folder, name = os.path.split(os.path.realpath(score_path))
    return os.path.join(folder, f".{name}.provenance")


def _stamp(path: str) -> list[int]:
    return [os.stat(path).st_size, os.stat(path).st_mtime_ns]
