"""The metric along one line through weight space: a step function, found by sweeping over the crossings.

Most of a line is far worse than its origin. So the crossings are first summed by region, unsorted, and a region in
which the metric cannot reach the wanted value is passed as if it were one crossing.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t, uint64_t

from extractor.native.compiler cimport prefetch
from extractor.metrics.base cimport Metric
from extractor.native.vectors cimport LANES, doubles_from, doubles_t, positive_part
from mert.optimize.line_search.radix cimport item_of, payload_of, sort_items

import numpy as np

cdef extern from * nogil:
    "CPU_DISPATCH(sweep_line)"
    int run_sweep_line(void* sweep)

cdef enum:
    LOOKAHEAD = 12  # crossings; their rows are scattered over the pool, so they are fetched early
    # A region is an eighth of a doubling of the step, from 2 ** -16 to 2 ** 4 on either side. The ends take the rest.
    REGION_BITS = 3
    REGIONS_PER_SIDE = 20 << REGION_BITS
    NEAREST_REGION = (127 - 16) << REGION_BITS  # as the leading bits of a float32
    SIZES = 256 << REGION_BITS  # that those bits tell apart
    REGIONS = 2 * REGIONS_PER_SIDE + 1  # the first holds the crossings at minus infinity

cdef double ROUNDING = 1e-12  # by which a upper_bound may fall short of a value that it bounds
cdef uint16_t[2 * SIZES] REGION_OF_LEADING_BITS  # of a sort key


cdef void tabulate_regions() noexcept:
    cdef Py_ssize_t size, distance
    for size in range(SIZES):
        distance = min(max(size - NEAREST_REGION, 0), REGIONS_PER_SIDE - 1)
        REGION_OF_LEADING_BITS[SIZES + size] = REGIONS_PER_SIDE + 1 + distance
        REGION_OF_LEADING_BITS[SIZES - 1 - size] = REGIONS_PER_SIDE - distance if size < 255 << REGION_BITS else 0


tabulate_regions()


cdef class ErrorSurface:
    """The crossings of all sentences on one line. Those at minus infinity lead from the origin's winners."""

    def __init__(self):
        self.crossings = Buffer()

    def sweep(self, Metric metric not None, statistics, origin_totals,
              double lowest=-INFINITY, double highest=INFINITY, double wanted=-INFINITY):
        """The intervals within lowest..highest that no crossing touches: arrays of starts, ends and values.

        Those whose value is under `wanted` may be left out. `origin_totals` are the summed statistics at step 0.
        Time is linear in the crossings.
        """
        cdef Sweep sweep = Sweep(self, metric, statistics, origin_totals, lowest, highest, wanted)
        with nogil:
            run_sweep_line(<void*>sweep)
        return np.asarray(sweep.intervals)[:, :sweep.found]


cdef int sweep_line "sweep_line"(void* sweep) noexcept nogil:
    (<Sweep>sweep).run()
    return 0


@cython.final
cdef class Sweep:
    cdef const Crossing* crossings
    cdef Py_ssize_t count, width, found
    cdef Metric metric
    cdef const float[:, ::1] statistics
    cdef double highest, wanted
    cdef double start  # of the next interval
    cdef double[::1] totals
    cdef uint64_t[::1] sorting
    cdef double[:, ::1] intervals, changes, rises, bounds  # `changes` and `rises`, their positive part, by region
    cdef uint8_t[REGIONS] is_passed
    cdef float[REGIONS] first_start, last_end

    def __init__(self, ErrorSurface surface, metric, statistics, origin_totals, lowest, highest, wanted):
        if statistics.shape[1] != metric.width:
            raise ValueError(f"expected {metric.width} statistics")
        self.crossings, self.count = <Crossing*>surface.crossings.data, surface.crossings.size // sizeof(Crossing)
        self.metric, self.statistics, self.width = metric, statistics, metric.width
        self.start, self.highest, self.wanted = lowest, highest, wanted
        self.totals = np.array(origin_totals, np.float64).reshape(self.width)
        self.sorting, self.intervals = np.empty(2 * self.count + 1, np.uint64), np.empty((3, self.count + 1))
        if self.count > 4 * REGIONS and wanted > -INFINITY and (
            self.metric.upper_bound(&self.totals[0], &self.totals[0]) < INFINITY
        ):
            self.changes, self.rises = np.zeros((2, REGIONS, self.width))
            self.bounds = np.empty((3, self.width))
        else:
            self.wanted = -INFINITY

    cdef inline void run(self) noexcept nogil:
        cdef Py_ssize_t i, region, kept = 0
        cdef const Crossing* crossing
        if self.wanted > -INFINITY:
            self.sum_regions()
            self.choose_regions()
        for i in range(self.count):
            self.sorting[kept] = item_of(self.crossings[i].start, i)
            kept += not self.is_passed[region_of(self.sorting[kept])]
        cdef const uint64_t* order = sort_items(&self.sorting[0], &self.sorting[self.count], kept)

        i = 0
        for region in range(REGIONS):
            if self.is_passed[region]:
                self.reach(self.first_start[region], self.last_end[region])
                add(&self.totals[0], &self.changes[region, 0], self.width)
            while i < kept and region_of(order[i]) == region:
                self.fetch(&self.crossings[payload_of(order[min(i + LOOKAHEAD, kept - 1)])])
                crossing = &self.crossings[payload_of(order[i])]
                self.reach(crossing.start, crossing.end)
                exchange(&self.totals[0], &self.statistics[crossing.old_row, 0], &self.statistics[crossing.new_row, 0],
                         self.width)
                i += 1
        self.reach(INFINITY, INFINITY)

    cdef inline void reach(self, double start, double end) noexcept nogil:
        """Ends the interval before a crossing that spans start..end."""
        start = min(start, self.highest)
        if self.start < start:
            self.intervals[0, self.found], self.intervals[1, self.found] = self.start, start
            self.intervals[2, self.found] = self.metric.value(&self.totals[0])
            self.found += 1
        self.start = max(self.start, end)

    cdef inline void fetch(self, const Crossing* crossing) noexcept nogil:
        prefetch(&self.statistics[crossing.old_row, 0])
        prefetch(&self.statistics[crossing.new_row, 0])
        prefetch(&self.statistics[crossing.new_row, self.width - 1])

    cdef inline void sum_regions(self) noexcept nogil:
        cdef Py_ssize_t i, region
        cdef Crossing crossing
        for region in range(REGIONS):
            self.first_start[region], self.last_end[region] = INFINITY, -INFINITY
        for i in range(self.count):
            self.fetch(&self.crossings[min(i + 2 * LOOKAHEAD, self.count - 1)])
            crossing = self.crossings[i]
            region = region_of(item_of(crossing.start, 0))
            self.first_start[region] = min(self.first_start[region], crossing.start)
            self.last_end[region] = max(self.last_end[region], crossing.end)
            note_change(&self.changes[region, 0], &self.rises[region, 0], &self.statistics[crossing.old_row, 0],
                        &self.statistics[crossing.new_row, 0], self.width)

    cdef inline void choose_regions(self) noexcept nogil:
        """In any order of a region's crossings, each total stays between all its falls and all its rises."""
        cdef double* before = &self.bounds[0, 0]
        cdef double* low = &self.bounds[1, 0]
        cdef double* high = &self.bounds[2, 0]
        cdef Py_ssize_t region, i
        for i in range(self.width):
            before[i] = self.totals[i]
        for region in range(REGIONS):
            if self.first_start[region] <= self.last_end[region]:
                for i in range(self.width):
                    high[i] = before[i] + self.rises[region, i]
                    before[i] += self.changes[region, i]
                    low[i] = before[i] - self.rises[region, i]
                self.is_passed[region] = region == 0 or self.metric.upper_bound(low, high) + ROUNDING < self.wanted


cdef inline Py_ssize_t region_of(uint64_t item) noexcept nogil:
    """Regions rise with the step."""
    return REGION_OF_LEADING_BITS[item >> (55 - REGION_BITS)]


cdef inline void exchange(double* totals, const float* old, const float* new, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(width):
        totals[i] += <double>new[i] - <double>old[i]


cdef inline void add(double* totals, const double* changes, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(width):
        totals[i] += changes[i]


cdef inline void note_change(double* changes, double* rises, const float* old, const float* new,
                             Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    cdef double change
    cdef doubles_t four
    for i in range(width // LANES):
        four = doubles_from(new + LANES * i) - doubles_from(old + LANES * i)
        (<doubles_t*>changes)[i] += four
        (<doubles_t*>rises)[i] += positive_part(four)
    for i in range(width - width % LANES, width):
        change = <double>new[i] - <double>old[i]
        changes[i] += change
        rises[i] += max(change, 0)
