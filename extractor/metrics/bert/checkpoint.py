"""A pretrained encoder's three files, from a folder or the Hugging Face hub. None of them holds code or a pickle."""

import hashlib
import logging
import os
from functools import cache
from typing import NamedTuple

from extractor.errors import InputError
from extractor.extras import require
from extractor.io.inputs import digest_of

FILES = ("config.json", "tokenizer.json", "model.safetensors")
ENGLISH = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The shipped metrics were trained on these.
REVISIONS = {
    ENGLISH: "a50ef00143b4d5391434df20ae11632588ac25be",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


class Checkpoint(NamedTuple):
    """Holds the paths of a pretrained encoder's files."""

    config: str
    tokeniser: str
    weights: str

    @property
    def digest(self) -> str:
        """Returns a digest of the files' content."""
        return _digest(self, tuple(os.stat(path).st_mtime_ns for path in self))


@cache
def _digest(paths: Checkpoint, _times_of_writing: tuple[int, ...]) -> str:
    return hashlib.sha256("".join(map(digest_of, paths)).encode()).hexdigest()[:12]


def find_checkpoint(name: str) -> Checkpoint:
    """Returns the files of a folder, or else of the hub's model of that name, which is fetched if it is not cached."""
    require("bert", "BERTSCORE")
    if not os.path.isdir(name):
        return _from_hub(name)
    if missing := [file for file in FILES if not os.path.isfile(os.path.join(name, file))]:
        raise InputError(f"an encoder's folder needs {', '.join(FILES)}, and this lacks {missing[0]}", name)
    return Checkpoint(*(os.path.abspath(os.path.join(name, file)) for file in FILES))


def _from_hub(name: str) -> Checkpoint:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    if os.path.isabs(name) or name.startswith((".", "~")) or name.count("/") > 1 or os.path.exists(name):
        raise InputError("there is no such folder, for the setting `encoder`", name)
    revision = REVISIONS.get(name)
    try:
        paths = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            what = f"{', '.join(FILES)} of the encoder {name}"
            message = f"Fetching {what} from {constants.ENDPOINT} into {constants.HF_HUB_CACHE}"
            logging.getLogger("multimert").warning(message)
            paths = [hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's client raises its own errors, and those of whichever HTTP library it uses
        cause = f"this is no folder, and the hub did not give its {', '.join(FILES)}"
        raise InputError(f"{cause}: {str(error).strip().splitlines()[0]}", f"the encoder {name}") from None
    return Checkpoint(*map(str, paths))
