"""Brings the fields of an older combination.json up to the present version."""

from typing import Any

FORMAT_VERSION = 2
NEW_IN_VERSION_2 = {"subwords": "", "normalize": "", "fallback": "", "usage": {}}
FEATURES_NEW_IN_VERSION_2 = ("TrustedVotes_0", "TrustedVotes_1", "Usage_0", "TrustedShared_0")


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of any version as the present version has them. A new feature gets the weight 0."""
    if fields["format_version"] < 2 and isinstance(fields.get("weights"), dict):
        weights = fields["weights"] | dict.fromkeys(FEATURES_NEW_IN_VERSION_2, 0)
        fields = NEW_IN_VERSION_2 | fields | {"weights": weights}
    return fields
