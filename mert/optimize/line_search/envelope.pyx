"""Finds where each sentence's best hypothesis changes as the weights move in a direction (Och 2003).

At `weights + step * direction`, a hypothesis' score is a line in `step`. Its intercept is the score under the weights,
and its slope the score under the direction. The hypotheses that win at some step form the upper envelope of these
lines, and the steps at which the winner changes are the crossings.

The usual algorithm sorts the lines by slope, once for each direction. This one sorts the rows once by their current
score. A row can overtake all rows that score higher only if its slope is above all of theirs, or below all of theirs;
such a row is a *contender*. Running minima and maxima down the sorted rows find the contenders of eight directions at
once. They are few, and already in order of slope, so hull.pxd has little left to do.
"""

cimport cython
from libc.float cimport FLT_EPSILON, FLT_MAX
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from extractor.native.buffer cimport Buffer
from extractor.native.compiler cimport prefetch
from extractor.native.vectors cimport FLOAT_LANES, floats_t, ints_t
from extractor.native.vectors cimport in_all_ints, is_above, larger_ints, larger_of, smaller_of
from mert.optimize.line_search.hull cimport Line, separator, is_separator, keep_winners
from mert.optimize.ranking cimport Winner, find_winner, score_rows
from mert.optimize.line_search.rows_by_score cimport rank_rows
from mert.optimize.line_search.surface cimport Crossing, ErrorSurface

import numpy as np

cdef extern from * nogil:
    "CPU_DISPATCH(trace_pool)"
    int run_trace_pool(void* tracer) except -1

cdef enum:
    CACHE_LINE = 64

cdef double MAX_ROUNDING_ERROR = 1e-5  # the most that a crossing is widened by, as a share of the weights' L1 norm
cdef double LOWEST = -INFINITY


@cython.final
cdef class EnvelopeTracer:
    """Traces the envelopes of a pool's sentences. It holds working memory, so each thread needs its own."""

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
    cdef double weight_norm

    # The sentence at hand
    cdef Py_ssize_t first_row, rows
    cdef const float* features
    cdef const char* ahead  # in the sentences to come, which arrive from memory while this one is traced
    cdef Winner winner
    cdef double* scores
    cdef double* direction_scores
    cdef int32_t* order
    cdef int32_t* latest_contenders  # (rows, eight directions); also the sort's scratch space
    cdef int32_t[FLOAT_LANES] contender_counts

    def __init__(self, features, offsets):
        self.all_features = features
        self.offsets = offsets
        self.width = features.shape[1]
        self.surfaces = []
        self.memory = Buffer()
        self.slope_memory = Buffer()
        self.lines = Buffer()
        cdef Py_ssize_t size = np.diff(offsets).max() + 1
        self.scores = <double*>self.memory.reserve(size * (2 * sizeof(double) + sizeof(ints_t) + sizeof(int32_t)))
        self.direction_scores = self.scores + size
        self.latest_contenders = <int32_t*>(self.direction_scores + size)
        self.order = self.latest_contenders + size * FLOAT_LANES

    def trace(self, weights, axes, directions):
        """Returns each sentence's winning row, and an ErrorSurface for each axis and then for each direction.

        Directions must have an L1 norm of 1. It makes one pass over the pool, and traces all directions while a
        sentence is in the cache. The next call overwrites the surfaces.
        """
        if len(weights) != self.width or directions.shape[1] != self.width:
            raise ValueError(f"expected {self.width} weights")
        self.weights = weights
        self.axes = axes
        self.directions = directions
        self.weight_norm = np.abs(weights).sum()
        self.winners = np.empty(self.offsets.shape[0] - 1, np.int64)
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
            self.first_row = self.offsets[sentence]
            self.rows = self.offsets[sentence + 1] - self.offsets[sentence]
            self.features = &self.all_features[self.first_row, 0]
            self.ahead = <const char*>(self.features + self.rows * self.width)
            score_rows(self.features, self.rows, self.width, &self.weights[0], self.scores)
            self.winner = find_winner(self.scores, self.rows, self.features, self.width, &self.weights[0])
            self.winners[sentence] = self.first_row + self.winner.row
            if self.axes.shape[0] or self.directions.shape[0]:
                rank_rows(self.scores, self.rows, self.winner, self.order, self.latest_contenders)
                self.trace_axes()
                self.trace_directions()
                self.add_crossings()
        return 0

    cdef inline int trace_axes(self) except -1 nogil:
        """Adds the contenders along each axis, where the slopes are simply one column of the features.

        Columns are read eight at a time, which may run up to seven floats past the sentence. So a sentence at the very
        end of the pool is first copied to padded memory.
        """
        cdef const float* slopes = self.features
        cdef Py_ssize_t first = -FLOAT_LANES
        cdef Py_ssize_t size = self.rows * self.width
        cdef Py_ssize_t i
        cdef void* padded
        if (self.all_features.shape[0] - self.first_row - self.rows) * self.width < FLOAT_LANES:
            padded = self.slope_memory.zeroed((size + FLOAT_LANES) * sizeof(float))
            slopes = <float*>memcpy(padded, slopes, size * sizeof(float))
        for i in range(self.axes.shape[0]):
            if not first <= self.axes[i] < first + FLOAT_LANES:
                first = self.axes[i]
                self.find_contenders(slopes + first, self.width)
            self.add_contenders(slopes + self.axes[i], self.width, self.axes[i] - first, <Buffer>self.outputs[i])
        return 0

    cdef inline int trace_directions(self) except -1 nogil:
        """Adds the contenders along the other directions, whose slopes are computed for eight directions at a time."""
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
            self.find_contenders(slopes, FLOAT_LANES)
            for lane in range(lanes):
                self.add_contenders(slopes + lane, FLOAT_LANES, lane,
                                    <Buffer>self.outputs[self.axes.shape[0] + first + lane])
            first += lanes
        return 0

    cdef inline void find_contenders(self, const float* slopes, Py_ssize_t stride) noexcept nogil:
        """Finds the rows whose slope is a new minimum or maximum in order of score, for eight directions at once.

        `latest_contenders[i]` gets, for each direction, the rank of the last contender at or before rank i. That links
        the contenders into a list without a branch. Rank 0, the current winner, is always one.
        """
        cdef const int32_t* order = self.order
        cdef ints_t* latest_contenders = <ints_t*>self.latest_contenders
        cdef floats_t slope = (<const floats_t*>(slopes + order[0] * stride))[0]
        cdef floats_t least = slope
        cdef floats_t most = slope
        cdef ints_t here = in_all_ints(0)
        cdef ints_t latest = here
        cdef ints_t counts = here + 1
        cdef ints_t is_contender
        cdef Py_ssize_t i
        for i in range(self.rows):
            slope = (<const floats_t*>(slopes + order[i] * stride))[0]
            is_contender = is_above(least, slope) | is_above(slope, most)
            least = smaller_of(least, slope)
            most = larger_of(most, slope)
            latest_contenders[i] = latest = larger_ints(latest, is_contender & here)
            counts -= is_contender
            here += 1
        (<ints_t*>self.contender_counts)[0] = counts

    cdef inline int add_contenders(self, const float* slopes, Py_ssize_t stride, Py_ssize_t lane,
                                   Buffer output) except -1 nogil:
        """Appends one direction's contenders to `lines`: a separator, and then their lines in order of slope.

        Later contenders have more extreme slopes. So walking the list backwards fills the run from both ends inwards,
        and the current winner comes last, between the flatter and the steeper lines. The loop also prefetches the
        features of the sentences to come.
        """
        cdef const int32_t* order = self.order
        cdef const int32_t* latest_contenders = self.latest_contenders + lane
        cdef const double* scores = self.scores
        cdef Py_ssize_t rank = self.rows
        cdef Py_ssize_t left = 1
        cdef Py_ssize_t right = self.contender_counts[lane]
        cdef Py_ssize_t _
        cdef Line* run = <Line*>self.lines.room_for((right + 1) * sizeof(Line))
        cdef float winner_slope = slopes[order[0] * stride]
        cdef const char* ahead = self.ahead
        cdef Line line
        cdef bint is_flatter
        self.lines.size += (right + 1) * sizeof(Line)
        output.room_for((right + 1) * sizeof(Crossing))
        run[0] = separator(order[0])
        for _ in range(self.contender_counts[lane]):
            prefetch(ahead)
            prefetch(ahead + CACHE_LINE)
            ahead += 2 * CACHE_LINE
            rank = latest_contenders[(rank - 1) * FLOAT_LANES]
            line = Line(scores[order[rank]], slopes[order[rank] * stride], order[rank])
            is_flatter = line.slope < winner_slope
            # Arithmetic takes the place of a branch, which would be mispredicted half of the time.
            run[right + is_flatter * (left - right)] = line
            left, right = left + is_flatter, right + is_flatter - 1
        self.ahead = ahead
        return 0

    cdef inline void add_crossings(self) noexcept nogil:
        """Reduces each direction's lines to their envelope, and appends its crossings to that direction's surface.

        Each crossing is widened by how far the features' rounding to float32 may have moved it. Otherwise crossings
        that truly coincide would leave a sliver between them, with a score that no decoder gets.

        A sweep starts from the current winners but runs from minus infinity, where the flattest line wins. So each
        direction needs a first crossing at minus infinity, from the winner to that line. The separator provides it with
        no special case: it carries the winner's row, and its NaNs give a step of NaN, which `or_lowest` turns into
        minus infinity.
        """
        cdef Line* lines = <Line*>self.lines.data
        cdef Line flatter, steeper
        cdef Crossing crossing
        cdef bint is_kept
        cdef void** output = self.outputs
        cdef double magnitude = self.winner.magnitude
        cdef double weight_norm = self.weight_norm
        cdef double per_slope, step, error
        cdef Py_ssize_t i, first_row = self.first_row
        for i in range(1, keep_winners(lines, self.lines.size // sizeof(Line))):
            flatter = lines[i - 1]
            steeper = lines[i]
            per_slope = 1 / (<double>steeper.slope - flatter.slope)
            step = (flatter.intercept - steeper.intercept) * per_slope
            error = magnitude + fabs(step) * (fabs(steeper.slope) + fabs(flatter.slope))
            error = min(FLT_EPSILON * error * per_slope, MAX_ROUNDING_ERROR * (weight_norm + fabs(step)), FLT_MAX)
            crossing = Crossing(or_lowest(step - error), or_lowest(step + error),
                                first_row + flatter.row, first_row + steeper.row)
            is_kept = (flatter.row != steeper.row) & (not is_separator(steeper))
            put_crossing(<Buffer>output[0], crossing, is_kept)
            output += is_separator(steeper)
        self.lines.size = 0


cdef inline void put_crossing(Buffer output, Crossing crossing, bint is_kept) noexcept nogil:
    """Always writes the crossing, but counts it only if `is_kept`, which saves a branch."""
    (<Crossing*>(output.data + output.size))[0] = crossing
    output.size += is_kept * sizeof(Crossing)


cdef inline double or_lowest(double step) noexcept nogil:
    """Returns the step, or minus infinity if it is NaN."""
    return step if step > LOWEST else LOWEST


cdef int trace_pool "trace_pool"(void* tracer) except -1 nogil:
    return (<EnvelopeTracer>tracer).trace_sentences()
