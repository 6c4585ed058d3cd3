"""From text to statistics: file formats, metrics and the candidate pool."""

__version__ = "0.3.0"
