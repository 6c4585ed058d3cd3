"""Where we keep what is slow to make, between runs. All of it is safe to delete."""

import os

from extractor.errors import InputError


def cache_folder() -> str:
    """Returns the cache's folder. Only its owner may look in, as it holds users' text."""
    folder = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "multimert")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the cache: {error.strerror}; set XDG_CACHE_HOME", folder) from None
    return folder
