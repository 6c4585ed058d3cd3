"""Brings the fields of an older combination.json up to the present version."""

from typing import Any

FORMAT_VERSION = 3
NEW_FIELDS = {2: {"subwords": "", "normalize": "", "fallback": "", "usage": {}}, 3: {}}
NEW_FEATURES = {2: ("TrustedVotes_0", "TrustedVotes_1", "Usage_0", "TrustedShared_0"), 3: ("Filled_0",)}


def migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of any version as the present version has them. A new feature gets the weight 0."""
    for version, features in NEW_FEATURES.items():
        if fields["format_version"] < version and isinstance(fields.get("weights"), dict):
            weights = fields["weights"] | dict.fromkeys(features, 0)
            fields = NEW_FIELDS[version] | fields | {"weights": weights}
    return fields
