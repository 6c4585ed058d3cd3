from extractor.readers.formats.nbest import moses_names, read_nbest

__all__ = ["moses_names", "read_nbest"]
