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

from extractor.buffer cimport Buffer
from extractor.compiler cimport prefetch
from extractor.vectors cimport FLOAT_LANES, floats_t, in_all_ints, ints_t, larger_of, pick_if_above, smaller_of
from mert.optimize.hull cimport Line, keep_winners
from mert.optimize.ranking cimport Winner, find_winner, score_rows
from mert.optimize.standings cimport Standing, rank_rows
from mert.optimize.surface cimport Crossing, Surface

import numpy as np

cdef extern from * nogil:
    "TWO_WAYS(trace_pool)"
    int run_trace_pool(void* tracer) except -1

# The most that a crossing is widened by, as a share of the weights' size. See `add_half`.
cdef double WIDEST_DOUBT = 1e-5


cdef struct Holders:
    # For each of eight lines, the standings of the rows that hold the records so far.
    int32_t[FLOAT_LANES] flattest
    int32_t[FLOAT_LANES] steepest


@cython.final
cdef class Tracer:
    """One climb's working memory for tracing lines through a pool."""

    cdef const float[:, ::1] all_features
    cdef const int64_t[::1] offsets
    cdef Py_ssize_t width
    cdef list surfaces
    cdef Buffer memory, slope_memory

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
    cdef Winner winner
    cdef double* scores
    cdef Standing* standings
    cdef Holders* holders  # after each standing; before that, room for sorting
    cdef Line* hull

    def __init__(self, features, offsets):
        self.all_features, self.offsets, self.width = features, offsets, features.shape[1]
        self.surfaces, self.memory, self.slope_memory = [], Buffer(), Buffer()
        cdef Py_ssize_t size = np.diff(offsets).max()
        self.holders = <Holders*>self.memory.reserve(
            size * (sizeof(Holders) + sizeof(Line) + sizeof(Standing) + sizeof(double))
        )
        self.hull = <Line*>(self.holders + size)
        self.standings = <Standing*>(self.hull + size)
        self.scores = <double*>(self.standings + size)

    def trace(self, weights, axes, directions):
        """Returns each sentence's winning row, and a Surface for each axis and then each direction of L1 norm 1.

        One pass over the pool: all lines are traced while a sentence is in the cache. The next call reuses the
        surfaces.
        """
        if len(weights) != self.width or directions.shape[1] != self.width:
            raise ValueError(f"expected {self.width} weights")
        self.weights, self.axes, self.directions = weights, axes, directions
        self.weight_size, self.winners = np.abs(weights).sum(), np.empty(self.offsets.shape[0] - 1, np.int64)
        cdef Py_ssize_t i, line_count = len(axes) + len(directions)
        self.surfaces += [Surface() for _ in range(line_count - len(self.surfaces))]
        cdef Buffer pointers = Buffer()
        self.outputs = <void**>pointers.reserve(line_count * sizeof(void*))
        for i in range(line_count):
            self.outputs[i] = <void*>(<Surface>self.surfaces[i]).crossings
            (<Buffer>self.outputs[i]).size = 0
        with nogil:
            run_trace_pool(<void*>self)
        return np.asarray(self.winners), self.surfaces[:line_count]

    cdef inline int trace_sentences(self) except -1 nogil:
        cdef Py_ssize_t sentence
        for sentence in range(self.winners.shape[0]):
            self.first_row, self.rows = self.offsets[sentence], self.offsets[sentence + 1] - self.offsets[sentence]
            self.features = &self.all_features[self.first_row, 0]
            score_rows(self.features, self.rows, self.width, &self.weights[0], self.scores)
            self.winner = find_winner(self.scores, self.rows, self.features, self.width, &self.weights[0])
            self.winners[sentence] = self.first_row + self.winner.row
            if self.axes.shape[0] or self.directions.shape[0]:
                rank_rows(self.scores, self.rows, self.winner, self.standings, self.holders)
                self.trace_axes()
                self.trace_directions()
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
            self.fetch_ahead(self.features + size + i * self.rows)
            self.add_envelope(slopes + self.axes[i], self.width, self.axes[i] - first, <Buffer>self.outputs[i])
        return 0

    cdef inline int trace_directions(self) except -1 nogil:
        cdef Py_ssize_t first = 0, lane, lanes, row
        cdef float* slopes
        while first < self.directions.shape[0]:
            lanes = min(self.directions.shape[0] - first, FLOAT_LANES)
            slopes = <float*>self.slope_memory.zeroed(self.rows * sizeof(floats_t))
            for lane in range(lanes):
                score_rows(self.features, self.rows, self.width, &self.directions[first + lane, 0], self.scores)
                for row in range(self.rows):
                    slopes[row * FLOAT_LANES + lane] = <float>self.scores[row]
            self.find_records(slopes, FLOAT_LANES)
            for lane in range(lanes):
                self.add_envelope(slopes + lane, FLOAT_LANES, lane,
                                  <Buffer>self.outputs[self.axes.shape[0] + first + lane])
            first += lanes
        return 0

    cdef inline void fetch_ahead(self, const float* start) noexcept nogil:
        """A column's worth of the sentences to come, which then arrives from memory while this one is traced."""
        cdef Py_ssize_t cache_line
        for cache_line in range(self.rows // 16 + 1):
            prefetch(start + 16 * cache_line)

    cdef inline void find_records(self, const float* slopes, Py_ssize_t stride) noexcept nogil:
        cdef const Standing* standings = self.standings
        cdef Holders* holders = self.holders
        cdef floats_t slope = (<const floats_t*>(slopes + standings[0].row * stride))[0], least = slope, most = slope
        cdef ints_t here = in_all_ints(0), flattest = here, steepest = here
        cdef Py_ssize_t i
        for i in range(self.rows):
            slope = (<const floats_t*>(slopes + standings[i].row * stride))[0]
            flattest, steepest = pick_if_above(least, slope, here, flattest), pick_if_above(slope, most, here, steepest)
            least, most = smaller_of(least, slope), larger_of(most, slope)
            (<ints_t*>holders[i].flattest)[0], (<ints_t*>holders[i].steepest)[0] = flattest, steepest
            here += 1

    cdef inline int add_envelope(self, const float* slopes, Py_ssize_t stride, Py_ssize_t lane,
                                 Buffer output) except -1 nogil:
        cdef Py_ssize_t count = self.half_hull(slopes, stride, &self.holders.flattest[lane], 1)
        cdef Crossing farthest = Crossing(-INFINITY, -INFINITY, self.first_row + self.winner.row,
                                          self.first_row + self.hull[0].row)
        (<Crossing*>output.room_for(sizeof(Crossing)))[0] = farthest
        output.size += (count > 1) * sizeof(Crossing)
        self.add_half(count, False, output)
        return self.add_half(self.half_hull(slopes, stride, &self.holders.steepest[lane], -1), True, output)

    cdef inline Py_ssize_t half_hull(self, const float* slopes, Py_ssize_t stride, const int32_t* holder,
                                     float sign) noexcept nogil:
        """From the last record back to the winner. With the sign -1 the steep half is mirrored, so slopes rise."""
        cdef const Standing* standings = self.standings
        cdef Line* hull = self.hull
        cdef Py_ssize_t count = 0, i = self.rows
        while i:
            i = holder[(i - 1) * 2 * FLOAT_LANES]
            hull[count] = Line(standings[i].score, sign * slopes[standings[i].row * stride], standings[i].row)
            count += 1
        return keep_winners(hull, count)

    cdef inline int add_half(self, Py_ssize_t count, bint is_mirrored, Buffer output) except -1 nogil:
        """Each crossing is widened by how far the features' rounding to float32 may have moved it.

        Otherwise crossings that truly coincide would leave a sliver between them, with a score that no decoder gets.
        """
        cdef Crossing* crossings = <Crossing*>output.room_for(count * sizeof(Crossing))
        cdef Line outer, inner
        cdef double per_slope, step, doubt
        cdef Py_ssize_t i
        for i in range(count - 1):
            outer, inner = self.hull[i], self.hull[i + 1]
            per_slope = 1 / (inner.slope - outer.slope)
            step = (outer.intercept - inner.intercept) * per_slope
            doubt = self.winner.magnitude + fabs(step) * (fabs(inner.slope) + fabs(outer.slope))
            doubt = min(FLT_EPSILON * doubt * per_slope, WIDEST_DOUBT * (self.weight_size + fabs(step)), FLT_MAX)
            if is_mirrored:
                step, outer, inner = -step, inner, outer
            crossings[i] = Crossing(step - doubt, step + doubt, self.first_row + outer.row, self.first_row + inner.row)
        output.size += (count - 1) * sizeof(Crossing)
        return 0


cdef int trace_pool "trace_pool"(void* tracer) except -1 nogil:
    return (<Tracer>tracer).trace_sentences()
