"""Parses lines of `id ||| hypothesis ||| features ||| total`."""

from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcmp, memset, strlen

from extractor.native.buffer cimport Buffer
from extractor.native.decimal cimport is_digit, take_double, take_short_number
from extractor.native.sparse_collector cimport SparseCollector
from extractor.native.spans cimport (
    Span,
    byte,
    contains,
    decoded,
    length,
    next_line,
    quoted,
    same_text,
    skip_spaces,
    span_of,
    stripped,
    take_feature_name,
    take_until,
    take_word,
)
from extractor.native.vocabulary cimport UNKNOWN, Vocabulary, key_of, slot_of, spelling

import numpy as np

from extractor.errors import InputError, counted

cdef const char* NOT_ONE_VALUE = b"the name {} holds `_`, so it is a sparse feature and must have exactly one value"


cdef struct Fields:
    Span id
    Span hypothesis
    Span features
    Span appended  # features that Marian's scorer put after an alignment or word scores
    Span total
    bint has_total


cdef struct Feature:
    Span label
    Py_ssize_t index  # among the label's values
    bint is_sparse
    double value
    Span prefix  # in the first line, the text between the space after the value before and this value


cdef class NbestParser:
    """Takes the dense features from a list's first line, and holds every line to them. Threads may share it.

    The labels in `dense_labels` are dense although they hold `_`. With `by_name`, they are all the dense features; a
    line may have them in any order, and one that it lacks is 0. With `has_keys`, an id is any text. With
    `has_total_first`, the total comes before the features, as in Travatar.
    """

    cdef str path
    cdef bytes first_line
    cdef tuple dense_label_text
    cdef Vocabulary dense_labels
    cdef readonly tuple feature_names
    cdef Buffer column_memory
    cdef const Feature* columns
    cdef Py_ssize_t column_count
    cdef bint has_total, may_lack_features, has_keys, by_name, has_total_first, has_template, wants_totals

    def __init__(self, str path, bytes first_line, Py_ssize_t line_number, tuple dense_labels=(),
                 bint has_keys=False, bint by_name=False, bint has_total_first=False, bint wants_totals=False):
        self.wants_totals = wants_totals
        self.has_total_first = has_total_first
        self.has_keys = has_keys
        self.by_name = by_name
        self.may_lack_features = by_name
        self.path = path
        self.first_line = first_line
        self.column_memory = Buffer()
        self.dense_label_text = dense_labels
        self.dense_labels = Vocabulary()
        for label in dense_labels:
            self.dense_labels.add(span_of(label))
        cdef Fields fields
        self.split_fields(without_bom(span_of(first_line)), &fields, line_number)
        cdef Feature feature = no_feature(fields.features)
        cdef bint has_sparse = False
        names = [f"{decoded(span_of(label))}_0" for label in dense_labels] if by_name else []
        cdef const byte* prefix = fields.features.start
        # A decoder spells the labels alike on every line, so most lines need only be compared with the first.
        self.has_template = not (by_name or length(fields.appended))
        while not by_name and self.next_of_line(&fields, &feature, line_number):
            has_sparse |= feature.is_sparse
            self.has_template &= not has_sparse
            if self.has_template:
                feature.prefix = Span(prefix, value_start(prefix, fields.features.start))
                prefix = fields.features.start + 1
            if not feature.is_sparse:
                self.column_memory.append(&feature, sizeof(Feature))
                names.append(name_of(feature))
        if not (names or has_sparse or by_name):
            raise InputError("the line has no feature values", path, line_number)
        self.feature_names = tuple(names)
        self.column_count = len(names)
        self.columns = <Feature*>self.column_memory.data
        self.has_total = fields.has_total
        self.may_lack_features = by_name or not names

    def parse(self, bytes text, Py_ssize_t first_line):
        """Returns the line numbers, sentence ids, hypotheses (one a line), dense and sparse features, keys and totals.

        With `has_keys`, the ids are places among the keys. The totals are for `wants_totals`; a missing one is NaN.
        """
        cdef Buffer line_numbers = Buffer()
        cdef Buffer ids = Buffer()
        cdef Buffer hypotheses = Buffer()
        cdef Buffer features = Buffer()
        cdef SparseCollector sparse = SparseCollector(self.path)
        cdef Buffer totals = Buffer()
        cdef double total
        cdef Vocabulary keys = Vocabulary()
        cdef Span rest = span_of(text), line
        cdef Fields fields
        cdef Py_ssize_t row = 0
        cdef Py_ssize_t row_size = self.column_count * sizeof(double)
        cdef int64_t line_number = first_line - 1
        cdef int32_t id
        cdef double* values
        with nogil:
            hypotheses.reserve(length(rest))
            while next_line(&rest, &line):
                line_number += 1
                line = without_bom(line)
                if not skip_spaces(&line):
                    continue
                self.split_fields(line, &fields, line_number)
                # A cut may leave `-1.2` of `-1.25`, so only the missing total shows it.
                if line.end == rest.end and self.has_total and not fields.has_total:
                    self.refuse(b"the file ends in the middle of this line", line, line_number)
                id = keys.add(fields.id) - 1 if self.has_keys else self.parse_id(fields.id, line_number)
                ids.append(&id, sizeof(id))
                line_numbers.append(&line_number, sizeof(line_number))
                hypotheses.append(fields.hypothesis.start, length(fields.hypothesis))
                hypotheses.append(<char*>b"\n", 1)
                values = <double*>features.room_for(row_size)
                if self.by_name:
                    self.parse_by_name(fields.features, values, sparse, row, line_number)
                elif not self.parse_by_template(&fields, rest.end, values):
                    self.parse_features(&fields, values, sparse, row, line_number)
                features.size += row_size
                if self.wants_totals:
                    if not (length(fields.total) and take_double(&fields.total, &total)):
                        total = NAN
                    totals.append(&total, sizeof(total))
                row += 1
        return (
            line_numbers.take_array(np.int64),
            ids.take_array(np.int32),
            hypotheses.to_bytes(),
            features.take_array(np.float64).reshape(row, self.column_count),
            sparse.finish(row),
            [decoded(spelling(keys, id + 1)) for id in range(keys.count)],
            totals.take_array(np.float64),
        )

    cdef int split_fields(self, Span line, Fields* fields, Py_ssize_t line_number) except -1 nogil:
        cdef Span total = Span(line.end, line.end)
        if not (take_field(&line, &fields.id) and take_field(&line, &fields.hypothesis)):
            self.refuse(b"expected `id ||| hypothesis ||| features ||| total`", line, line_number)
        fields.appended = Span(line.end, line.end)
        if self.has_total_first:
            fields.has_total = take_field(&line, &fields.total)
            take_field(&line, &fields.features)
            return 0
        fields.has_total = take_field(&line, &fields.features)
        # Marian writes alignments and word scores before the features. An empty hypothesis has an empty alignment.
        cdef bint may_be_alignment = length(fields.features) or not self.may_lack_features
        cdef bint is_annotation = may_be_alignment and is_alignment(fields.features)
        while fields.has_total and (is_annotation or starts_marians_field(line)):
            if not length(fields.appended):
                fields.appended = after_annotations(fields.features)
            elif length(after_annotations(fields.features)):
                self.refuse(b"found {} after other features; does the hypothesis hold `|||`?", fields.features,
                            line_number)
            fields.has_total = take_field(&line, &fields.features)
            is_annotation = False
        if fields.has_total:
            take_field(&line, &total)
            # With `|||` in the hypothesis, every field is one later, and the features stand here.
            if contains(total, c"=") or contains(total, c":") or (contains(total, c" ") and not is_alignment(total)):
                self.refuse(b"found {} where the total belongs; does the hypothesis hold `|||`?", total, line_number)
        fields.total = total
        return 0

    cdef int32_t parse_id(self, Span field, Py_ssize_t line_number) except -1 nogil:
        cdef const byte* at = field.start
        cdef int64_t id = 0
        while at < field.end and is_digit(at[0]) and id < INT32_MAX:
            id = id * 10 + (at[0] - c"0")
            at += 1
        if at == field.start or at < field.end or id >= INT32_MAX:
            self.refuse(b"{} is not a sentence id: a line number in the references, from 0", field, line_number)
        return id

    cdef int parse_by_name(self, Span field, double* values, SparseCollector sparse, Py_ssize_t row,
                           Py_ssize_t line_number) except -1 nogil:
        cdef Feature feature = no_feature(field)
        cdef int32_t id
        memset(values, 0, self.column_count * sizeof(double))
        while self.next_feature(&field, &feature, line_number):
            id = slot_of(self.dense_labels, feature.label, key_of(feature.label)).id
            if feature.index or not length(feature.label) or (id != UNKNOWN and values[id - 1]):
                self.refuse(b"expected each feature once, as `Name=value`; see {}", feature.label, line_number)
            if id == UNKNOWN:
                sparse.add(feature.label, feature.value, row, line_number)
            else:
                values[id - 1] = feature.value
        return 0

    cdef inline bint parse_by_template(self, const Fields* fields, const byte* readable_end,
                                       double* values) noexcept nogil:
        """Parses the features if all but their values are spelt as in the first line, and returns whether they are."""
        if not self.has_template or length(fields.appended):
            return False
        cdef Span rest = fields.features, prefix
        cdef Py_ssize_t column
        for column in range(self.column_count):
            prefix = self.columns[column].prefix
            if length(rest) <= length(prefix) or (length(prefix) and memcmp(rest.start, prefix.start, length(prefix))):
                return False
            rest.start += length(prefix)
            # The quick parser declines exponents and long numbers.
            if not take_short_number(&rest.start, readable_end, &values[column]):
                if not take_double(&rest, &values[column]) or (rest.start < rest.end and rest.start[0] != c" "):
                    return False
                rest.start += 1
        return rest.start > rest.end

    cdef int parse_features(self, Fields* fields, double* values, SparseCollector sparse, Py_ssize_t row,
                            Py_ssize_t line_number) except -1 nogil:
        cdef Feature feature = no_feature(fields.features)
        cdef Py_ssize_t column = 0
        while self.next_of_line(fields, &feature, line_number):
            if feature.is_sparse:
                if feature.value and not <float>feature.value:
                    self.refuse(b"the value of {} is too small for a 32-bit float", feature.label, line_number)
                sparse.add(feature.label, feature.value, row, line_number)
            elif column < self.column_count and feature.index == self.columns[column].index and (
                feature.index or same_text(feature.label, self.columns[column].label)
            ):
                values[column] = feature.value
                column += 1
            else:
                with gil:
                    raise self.mismatch(f"the feature {name_of(feature)}", column, line_number)
        if column < self.column_count:
            with gil:
                raise self.mismatch("the end of the features", column, line_number)
        return 0

    cdef inline int next_of_line(self, Fields* fields, Feature* feature, Py_ssize_t line_number) except -1 nogil:
        while not self.next_feature(&fields.features, feature, line_number):
            if not length(fields.appended):
                return False
            fields.features = fields.appended
            fields.appended.start = fields.appended.end
        return True

    cdef inline int next_feature(self, Span* field, Feature* feature, Py_ssize_t line_number) except -1 nogil:
        """Moves `feature` on to the next value. Labels are `Name=` or `name:`, and may be glued to a value."""
        cdef bint is_labelled = False
        cdef Span word
        while skip_spaces(field):
            if take_double(field, &feature.value):
                feature.index += 1
                if feature.is_sparse and feature.index:
                    self.refuse(NOT_ONE_VALUE, feature.label, line_number)
                return True
            word = take_feature_name(field)
            if is_labelled and feature.is_sparse and label_end(word):
                self.refuse(NOT_ONE_VALUE, feature.label, line_number)
            feature.label = Span(word.start, label_end(word))
            if feature.label.end == NULL:
                self.refuse(b"the feature value {} is not a finite number", word, line_number)
            feature.index = -1
            is_labelled = True
            feature.is_sparse = contains(feature.label, c"_") and (
                slot_of(self.dense_labels, feature.label, key_of(feature.label)).id == UNKNOWN
            )
            field.start = feature.label.end + 1
        if is_labelled and feature.is_sparse:
            self.refuse(NOT_ONE_VALUE, feature.label, line_number)
        return False

    cdef int refuse(self, const char* cause, Span culprit, Py_ssize_t line_number) except -1 with gil:
        raise InputError(cause.decode().format(quoted(culprit)), self.path, line_number)

    cdef object mismatch(self, str description, Py_ssize_t column, Py_ssize_t line_number):
        if column < self.column_count:
            expected = self.feature_names[column]
        else:
            expected = f"no more than its {counted(self.column_count, 'feature')}"
        return InputError(f"found {description} where the first line has {expected}", self.path, line_number)


cdef inline Feature no_feature(Span field) noexcept nogil:
    return Feature(Span(field.start, field.start), -1, False, 0, Span(NULL, NULL))


cdef inline const byte* value_start(const byte* earliest, const byte* end) noexcept nogil:
    """Returns where the number starts that ends at `end`."""
    while end > earliest and (is_digit((end - 1)[0]) or (end - 1)[0] in b"+-.eE"):
        end -= 1
    return end


cdef str name_of(Feature feature):
    return f"{decoded(feature.label)}_{feature.index}"


cdef inline const byte* label_end(Span word) noexcept nogil:
    """Returns the word's last `=` or `:`, or NULL."""
    while word.end > word.start:
        word.end -= 1
        if word.end[0] == c"=" or word.end[0] == c":":
            return word.end
    return NULL


cdef inline Span without_bom(Span line) noexcept nogil:
    """Returns the line without a byte order mark, which any line may have if lists were joined by `cat`."""
    if length(line) >= 3 and memcmp(line.start, <char*>b"\xef\xbb\xbf", 3) == 0:
        line.start += 3
    return line


cdef inline bint take_field(Span* line, Span* field) noexcept nogil:
    """Takes the text up to `|||` or the line's end, without spaces around it. Returns whether a field follows."""
    cdef const byte* start = line.start
    cdef bint is_followed = False
    while not is_followed and take_until(line, c"|", field):
        is_followed = length(line[0]) >= 2 and line.start[0] == c"|" and line.start[1] == c"|"
    field[0] = stripped(Span(start, field.end))
    if is_followed:
        line.start += 2
    return is_followed


cdef inline bint is_alignment(Span field) noexcept nogil:
    """Returns whether the field is empty or starts like `0-0`."""
    cdef const byte* at = field.start
    while at < field.end and is_digit(at[0]):
        at += 1
    return field.start == field.end or (field.start < at < field.end - 1 and at[0] == c"-" and is_digit(at[1]))


cdef inline bint starts_with(Span text, const char* start) noexcept nogil:
    return length(text) >= <Py_ssize_t>strlen(start) and memcmp(text.start, start, strlen(start)) == 0


cdef inline bint starts_marians_field(Span rest) noexcept nogil:
    """Returns whether Marian's features or word scores come next. The field before is then no field of features."""
    skip_spaces(&rest)
    return starts_with(rest, b"F0=") or starts_with(rest, b"WordScores=")


cdef inline Span after_annotations(Span field) noexcept nogil:
    """Returns what follows an alignment or word scores: all from the first word that does not start like a number."""
    if starts_with(field, b"WordScores="):
        field.start += strlen(b"WordScores=")
    while skip_spaces(&field) and (is_digit(field.start[0]) or field.start[0] == c"-"):
        take_word(&field)
    return field
