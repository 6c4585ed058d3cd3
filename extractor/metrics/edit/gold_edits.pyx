"""An `.m2` file's sentences and edits, laid out for MaxMatch, which reads them without the GIL."""

from extractor.native.spans cimport span_of


cdef class GoldEdits:
    """Holds CorrectedSentences, with their text in the form in which it is compared."""

    def __init__(self, sentences, bint lowercase, bint keeps_spaces):
        annotations = [edits for sentence in sentences for edits in sentence.edits]
        self.sentence_memory = Buffer()
        self.annotation_memory = Buffer()
        self.edit_memory = Buffer()
        self.keeps_spaces = keeps_spaces
        self.texts = []
        self.sentences = <GoldSentence*>self.sentence_memory.reserve(len(sentences) * sizeof(GoldSentence))
        cdef Annotation* annotation = <Annotation*>self.annotation_memory.reserve(len(annotations) * sizeof(Annotation))
        cdef GoldEdit* edit = <GoldEdit*>self.edit_memory.reserve(sum(map(len, annotations)) * sizeof(GoldEdit))
        cdef Span source
        word_end = " " if keeps_spaces else ""

        for number, sentence in enumerate(sentences):
            source = self.kept(sentence.source, lowercase)
            self.sentences[number] = GoldSentence(source, annotation, len(sentence.edits))
            for edits in sentence.edits:
                annotation[0] = Annotation(edit, len(edits), 0)
                for start, end, corrections in sorted(edits, key=_end_and_start):
                    lines = ["".join([word + word_end for word in text.split()]) + "\n" for text in corrections]
                    edit[0] = GoldEdit(start, end, self.kept("".join(lines), lowercase))
                    annotation.longest = max(annotation.longest, edit.end - edit.start)
                    edit += 1
                annotation += 1

    cdef Span kept(self, str text, bint lowercase) except *:
        """Returns the text's bytes, which live as long as this object."""
        encoded = (text.lower() if lowercase else text).encode()
        self.texts.append(encoded)
        return span_of(encoded)


def _end_and_start(edit):
    return edit.end, edit.start
