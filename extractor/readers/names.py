from extractor.readers.columns import DOCUMENT, REFERENCE, SOURCE, checked_columns

__all__ = ["DOCUMENT", "REFERENCE", "SOURCE", "checked_columns"]
