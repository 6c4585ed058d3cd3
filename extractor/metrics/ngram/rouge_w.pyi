from extractor.metrics.ngram.word_mean import WordMean

class RougeW(WordMean):
    max_tokens: int
