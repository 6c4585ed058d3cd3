from extractor.readers.formats.memory import is_series

__all__ = ["is_series"]
