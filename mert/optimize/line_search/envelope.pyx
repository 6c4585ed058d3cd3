"""Where each sentence's winner changes along a line through weight space (Och 2003).

Along a line, a hypothesis' score is itself a line: its intercept is the score at the origin, and its slope the
score under the direction. The winners are the upper envelope of these lines. To win anywhere, a row must be steeper,
or flatter, than all that score higher at the origin: it must set a record. So one sort by score serves all lines, the
records of eight lines are found at once, and they come in the order of slope that the envelope needs.
"""

cimport cython
from libc.float cimport FLT_EPSILON, FLT_MAX
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport prefetch
from extractor.native.vectors cimport FLOAT_LANES, floats_t, in_all_ints, ints_t, is_above, larger_ints, larger_of, smaller_of
from mert.optimize.line_search.hull cimport Line, gap, is_gap, keep_winners
from mert.optimize.ranking cimport Winner, find_winner, score_rows
from mert.optimize.line_search.rows_by_score cimport rank_rows
from mert.optimize.line_search.surface cimport Crossing, ErrorSurface

import numpy as np

cdef extern from * nogil:
    "CPU_DISPATCH(trace_pool)"
    int run_trace_pool(void* tracer) except -1

cdef enum:
    CACHE_LINE = 64

# The most that a crossing is widened by, as a share of the weights' size. See `add_crossings`.
cdef double MAX_ROUNDING_ERROR = 1e-5
cdef double LOWEST = -INFINITY


@cython.final
cdef class EnvelopeTracer:
    """One climb's working memory for tracing lines through a pool."""

    cdef const float[:, ::1] all_features
    cdef const int64_t[::1] offsets
    cdef Py_ssize_t width
    cdef list surfaces
    cdef Buffer memory, slope_memory, lines

    # The call at hand
    cdef const double[::1] weights
    cdef const int64_t[::1] axes
    cdef const double[:, ::1] directions
    cdef int64_t[::1] winners
    cdef void** outputs
    cdef double weight_size

    # The sentence at hand
    cdef Py_ssize_t first_row, rows
    cdef const float* features
    cdef const char* ahead  # in the sentences to come, which arrive from memory while this one is traced
    cdef Winner winner
    cdef double* scores
    cdef double* direction_scores
    cdef int32_t* order
    cdef int32_t* latest_records  # for each place in the order and each of eight lines; before that, room for sorting
    cdef int32_t[FLOAT_LANES] record_counts

    def __init__(self, features, offsets):
        self.all_features, self.offsets, self.width = features, offsets, features.shape[1]
        self.surfaces, self.memory, self.slope_memory, self.lines = [], Buffer(), Buffer(), Buffer()
        cdef Py_ssize_t size = np.diff(offsets).max() + 1
        self.scores = <double*>self.memory.reserve(size * (2 * sizeof(double) + sizeof(ints_t) + sizeof(int32_t)))
        self.direction_scores = self.scores + size
        self.latest_records = <int32_t*>(self.direction_scores + size)
        self.order = self.latest_records + size * FLOAT_LANES

    def trace(self, weights, axes, directions):
        """Returns each sentence's winning row, and a ErrorSurface for each axis and then each direction of L1 norm 1.

        One pass over the pool: all lines are traced while a sentence is in the cache. The next call reuses the
        surfaces.
        """
        if len(weights) != self.width or directions.shape[1] != self.width:
            raise ValueError(f"expected {self.width} weights")
        self.weights, self.axes, self.directions = weights, axes, directions
        self.weight_size, self.winners = np.abs(weights).sum(), np.empty(self.offsets.shape[0] - 1, np.int64)
        cdef Py_ssize_t i, line_count = len(axes) + len(directions)
        self.surfaces += [ErrorSurface() for _ in range(line_count - len(self.surfaces))]
        cdef Buffer pointers = Buffer()
        self.outputs = <void**>pointers.reserve(line_count * sizeof(void*))
        for i in range(line_count):
            self.outputs[i] = <void*>(<ErrorSurface>self.surfaces[i]).crossings
            (<Buffer>self.outputs[i]).size = 0
        with nogil:
            run_trace_pool(<void*>self)
        return np.asarray(self.winners), self.surfaces[:line_count]

    cdef inline int trace_sentences(self) except -1 nogil:
        cdef Py_ssize_t sentence
        for sentence in range(self.winners.shape[0]):
            self.first_row, self.rows = self.offsets[sentence], self.offsets[sentence + 1] - self.offsets[sentence]
            self.features = &self.all_features[self.first_row, 0]
            self.ahead = <const char*>(self.features + self.rows * self.width)
            score_rows(self.features, self.rows, self.width, &self.weights[0], self.scores)
            self.winner = find_winner(self.scores, self.rows, self.features, self.width, &self.weights[0])
            self.winners[sentence] = self.first_row + self.winner.row
            if self.axes.shape[0] or self.directions.shape[0]:
                rank_rows(self.scores, self.rows, self.winner, self.order, self.latest_records)
                self.trace_axes()
                self.trace_directions()
                self.add_crossings()
        return 0

    cdef inline int trace_axes(self) except -1 nogil:
        """The slopes are the features themselves, read eight columns at a time, and so up to seven too far."""
        cdef const float* slopes = self.features
        cdef Py_ssize_t i, first = -FLOAT_LANES, size = self.rows * self.width
        if (self.all_features.shape[0] - self.first_row - self.rows) * self.width < FLOAT_LANES:
            slopes = <float*>memcpy(self.slope_memory.zeroed((size + FLOAT_LANES) * sizeof(float)), slopes,
                                    size * sizeof(float))
        for i in range(self.axes.shape[0]):
            if not first <= self.axes[i] < first + FLOAT_LANES:
                first = self.axes[i]
                self.find_records(slopes + first, self.width)
            self.add_records(slopes + self.axes[i], self.width, self.axes[i] - first, <Buffer>self.outputs[i])
        return 0

    cdef inline int trace_directions(self) except -1 nogil:
        cdef Py_ssize_t first = 0, lane, lanes, row
        cdef float* slopes
        while first < self.directions.shape[0]:
            lanes = min(self.directions.shape[0] - first, FLOAT_LANES)
            slopes = <float*>self.slope_memory.zeroed(self.rows * sizeof(floats_t))
            for lane in range(lanes):
                score_rows(self.features, self.rows, self.width, &self.directions[first + lane, 0],
                           self.direction_scores)
                for row in range(self.rows):
                    slopes[row * FLOAT_LANES + lane] = <float>self.direction_scores[row]
            self.find_records(slopes, FLOAT_LANES)
            for lane in range(lanes):
                self.add_records(slopes + lane, FLOAT_LANES, lane,
                                 <Buffer>self.outputs[self.axes.shape[0] + first + lane])
            first += lanes
        return 0

    cdef inline void find_records(self, const float* slopes, Py_ssize_t stride) noexcept nogil:
        cdef const int32_t* order = self.order
        cdef ints_t* latest_records = <ints_t*>self.latest_records
        cdef floats_t slope = (<const floats_t*>(slopes + order[0] * stride))[0], least = slope, most = slope
        cdef ints_t here = in_all_ints(0), latest = here, counts = here + 1, is_record
        cdef Py_ssize_t i
        for i in range(self.rows):
            slope = (<const floats_t*>(slopes + order[i] * stride))[0]
            is_record = is_above(least, slope) | is_above(slope, most)
            least, most = smaller_of(least, slope), larger_of(most, slope)
            latest_records[i] = latest = larger_ints(latest, is_record & here)
            counts -= is_record
            here += 1
        (<ints_t*>self.record_counts)[0] = counts

    cdef inline int add_records(self, const float* slopes, Py_ssize_t stride, Py_ssize_t lane,
                                Buffer output) except -1 nogil:
        """Adds a run of lines. The last records are the outermost, and the winner ends up between the two sides."""
        cdef const int32_t* order = self.order
        cdef const int32_t* latest_records = self.latest_records + lane
        cdef const double* scores = self.scores
        cdef Py_ssize_t _, place = self.rows, left = 1, right = self.record_counts[lane]
        cdef Line* run = <Line*>self.lines.room_for((right + 1) * sizeof(Line))
        cdef float middle = slopes[order[0] * stride]
        cdef const char* ahead = self.ahead
        cdef Line line
        cdef bint is_flat
        self.lines.size += (right + 1) * sizeof(Line)
        output.room_for((right + 1) * sizeof(Crossing))
        run[0] = gap(order[0])
        for _ in range(self.record_counts[lane]):
            prefetch(ahead)
            prefetch(ahead + CACHE_LINE)
            ahead += 2 * CACHE_LINE
            place = latest_records[(place - 1) * FLOAT_LANES]
            line = Line(scores[order[place]], slopes[order[place] * stride], order[place])
            is_flat = line.slope < middle
            run[right + is_flat * (left - right)] = line
            left, right = left + is_flat, right + is_flat - 1
        self.ahead = ahead
        return 0

    cdef inline void add_crossings(self) noexcept nogil:
        """Each crossing is widened by how far the features' rounding to float32 may have moved it.

        Otherwise crossings that truly coincide would leave a sliver between them, with a score that no decoder gets.
        A gap makes the crossing at minus infinity, from the winner to the flattest line.
        """
        cdef Line* lines = <Line*>self.lines.data
        cdef Line flatter, steeper
        cdef Crossing crossing
        cdef void** output = self.outputs
        cdef double per_slope, step, rounding_error, magnitude = self.winner.magnitude, weight_size = self.weight_size
        cdef Py_ssize_t i, first_row = self.first_row
        for i in range(1, keep_winners(lines, self.lines.size // sizeof(Line))):
            flatter, steeper = lines[i - 1], lines[i]
            per_slope = 1 / (<double>steeper.slope - flatter.slope)
            step = (flatter.intercept - steeper.intercept) * per_slope
            rounding_error = magnitude + fabs(step) * (fabs(steeper.slope) + fabs(flatter.slope))
            rounding_error = min(FLT_EPSILON * rounding_error * per_slope, MAX_ROUNDING_ERROR * (weight_size + fabs(step)), FLT_MAX)
            crossing = Crossing(
                or_lowest(step - rounding_error), or_lowest(step + rounding_error), first_row + flatter.row, first_row + steeper.row
            )
            put_crossing(<Buffer>output[0], crossing, (flatter.row != steeper.row) & (not is_gap(steeper)))
            output += is_gap(steeper)
        self.lines.size = 0


cdef inline void put_crossing(Buffer output, Crossing crossing, bint is_kept) noexcept nogil:
    (<Crossing*>(output.data + output.size))[0] = crossing
    output.size += is_kept * sizeof(Crossing)


cdef inline double or_lowest(double step) noexcept nogil:
    return step if step > LOWEST else LOWEST


cdef int trace_pool "trace_pool"(void* tracer) except -1 nogil:
    return (<EnvelopeTracer>tracer).trace_sentences()
