"""The error surface: the metric's value as a function of the step in one direction.

It is constant between crossings. A sweep sorts all sentences' crossings by step, and at each one swaps the old winner's
statistics for the new one's in the corpus totals, and evaluates the metric.

Most steps are far worse than step 0, and sorting their crossings would be wasted. So the steps are divided into fixed
regions, and the crossings' changes are first summed by region, unsorted. That bounds the totals within each region. If
`Metric.upper_bound` then shows that the region cannot reach the wanted value, the sweep skips it by applying its summed
change at once.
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
    MAGNITUDES = 256 << REGION_BITS  # how many magnitudes those bits tell apart
    REGIONS = 2 * REGIONS_PER_SIDE + 1  # the first holds the crossings at minus infinity

cdef double ROUNDING = 1e-12  # by which an upper bound may fall short of a value that it bounds
cdef uint16_t[2 * MAGNITUDES] REGION_OF_LEADING_BITS  # of a sort key


cdef void tabulate_regions() noexcept:
    """Fills the table from a step's sign, exponent and first REGION_BITS bits of mantissa to its region."""
    cdef Py_ssize_t bits, distance
    for bits in range(MAGNITUDES):
        distance = min(max(bits - NEAREST_REGION, 0), REGIONS_PER_SIDE - 1)
        REGION_OF_LEADING_BITS[MAGNITUDES + bits] = REGIONS_PER_SIDE + 1 + distance
        REGION_OF_LEADING_BITS[MAGNITUDES - 1 - bits] = REGIONS_PER_SIDE - distance if bits < 255 << REGION_BITS else 0


tabulate_regions()


cdef class ErrorSurface:
    """The crossings of all sentences in one direction, unsorted.

    Those at minus infinity lead from the winners at step 0 to the winners at the far left, where a sweep begins.
    """

    def __init__(self):
        self.crossings = Buffer()

    def sweep(self, Metric metric not None, statistics, origin_totals,
              double lowest=-INFINITY, double highest=INFINITY, double wanted=-INFINITY):
        """Returns the starts, ends and values of the intervals within lowest..highest that no crossing touches.

        Those whose value is under `wanted` may be left out. `origin_totals` are the summed statistics at step 0.
        Time is linear in the crossings.
        """
        cdef _Sweep sweep = _Sweep(self, metric, statistics, origin_totals, lowest, highest, wanted)
        with nogil:
            run_sweep_line(<void*>sweep)
        return np.asarray(sweep.intervals)[:, :sweep.interval_count]


cdef int sweep_line "sweep_line"(void* sweep) noexcept nogil:
    (<_Sweep>sweep).run()
    return 0


@cython.final
cdef class _Sweep:
    """The state of one call of `ErrorSurface.sweep`.

    Regions are used only where there are many crossings, a wanted value, and a metric with an upper bound.
    """

    cdef const Crossing* crossings
    cdef Py_ssize_t count, width, interval_count
    cdef Metric metric
    cdef const float[:, ::1] statistics
    cdef double highest, wanted
    cdef double start  # of the next interval
    cdef double[::1] totals
    cdef uint64_t[::1] sorting
    cdef double[:, ::1] intervals, changes, rises, bounds  # by region: the sum of changes, and of positive ones
    cdef uint8_t[REGIONS] is_skipped
    cdef float[REGIONS] first_start, last_end

    def __init__(self, ErrorSurface surface, metric, statistics, origin_totals, lowest, highest, wanted):
        if statistics.shape[1] != metric.width:
            raise ValueError(f"expected {metric.width} statistics")
        self.crossings = <Crossing*>surface.crossings.data
        self.count = surface.crossings.size // sizeof(Crossing)
        self.metric = metric
        self.statistics = statistics
        self.width = metric.width
        self.start = lowest
        self.highest = highest
        self.wanted = wanted
        self.totals = np.array(origin_totals, np.float64).reshape(self.width)
        self.sorting = np.empty(2 * self.count + 1, np.uint64)
        self.intervals = np.empty((3, self.count + 1))
        has_bound = self.metric.upper_bound(&self.totals[0], &self.totals[0]) < INFINITY
        if self.count > 4 * REGIONS and wanted > -INFINITY and has_bound:
            self.changes, self.rises = np.zeros((2, REGIONS, self.width))
            self.bounds = np.empty((3, self.width))
        else:
            self.wanted = -INFINITY

    cdef inline void run(self) noexcept nogil:
        """Sorts the crossings of the regions that are not skipped, and walks through all regions from left to right."""
        cdef Py_ssize_t i, region, kept = 0
        cdef const Crossing* crossing
        if self.wanted > -INFINITY:
            self.sum_regions()
            self.choose_regions()
        for i in range(self.count):
            self.sorting[kept] = item_of(self.crossings[i].start, i)
            kept += not self.is_skipped[region_of(self.sorting[kept])]
        cdef const uint64_t* order = sort_items(&self.sorting[0], &self.sorting[self.count], kept)

        i = 0
        for region in range(REGIONS):
            if self.is_skipped[region]:
                self.end_interval(self.first_start[region], self.last_end[region])
                add(&self.totals[0], &self.changes[region, 0], self.width)
            while i < kept and region_of(order[i]) == region:
                self.prefetch_rows(&self.crossings[payload_of(order[min(i + LOOKAHEAD, kept - 1)])])
                crossing = &self.crossings[payload_of(order[i])]
                self.end_interval(crossing.start, crossing.end)
                exchange(&self.totals[0], &self.statistics[crossing.old_row, 0], &self.statistics[crossing.new_row, 0],
                         self.width)
                i += 1
        self.end_interval(INFINITY, INFINITY)

    cdef inline void end_interval(self, double start, double end) noexcept nogil:
        """Outputs the interval up to a crossing that spans start..end, unless it is empty.

        The next begins after `end`.
        """
        start = min(start, self.highest)
        if self.start < start:
            self.intervals[0, self.interval_count] = self.start
            self.intervals[1, self.interval_count] = start
            self.intervals[2, self.interval_count] = self.metric.value(&self.totals[0])
            self.interval_count += 1
        self.start = max(self.start, end)

    cdef inline void prefetch_rows(self, const Crossing* crossing) noexcept nogil:
        prefetch(&self.statistics[crossing.old_row, 0])
        prefetch(&self.statistics[crossing.new_row, 0])
        prefetch(&self.statistics[crossing.new_row, self.width - 1])

    cdef inline void sum_regions(self) noexcept nogil:
        """Finds each region's extent, the net change of each total in it, and the sum of that total's rises."""
        cdef Py_ssize_t i, region
        cdef Crossing crossing
        for region in range(REGIONS):
            self.first_start[region] = INFINITY
            self.last_end[region] = -INFINITY
        for i in range(self.count):
            self.prefetch_rows(&self.crossings[min(i + 2 * LOOKAHEAD, self.count - 1)])
            crossing = self.crossings[i]
            region = region_of(item_of(crossing.start, 0))
            self.first_start[region] = min(self.first_start[region], crossing.start)
            self.last_end[region] = max(self.last_end[region], crossing.end)
            add_change(&self.changes[region, 0], &self.rises[region, 0], &self.statistics[crossing.old_row, 0],
                       &self.statistics[crossing.new_row, 0], self.width)

    cdef inline void choose_regions(self) noexcept nogil:
        """Marks the regions to skip: those that cannot reach the wanted value, and the one at minus infinity.

        Whatever the order of a region's crossings, a total is at most its value on entry plus all its rises, and at
        least its value on exit minus all its rises.
        """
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
                self.is_skipped[region] = region == 0 or self.metric.upper_bound(low, high) + ROUNDING < self.wanted


cdef inline Py_ssize_t region_of(uint64_t item) noexcept nogil:
    """Returns the region of a sort item's step. Regions are numbered from left to right."""
    return REGION_OF_LEADING_BITS[item >> (55 - REGION_BITS)]


cdef inline void exchange(double* totals, const float* old, const float* new, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(width):
        totals[i] += <double>new[i] - <double>old[i]


cdef inline void add(double* totals, const double* changes, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(width):
        totals[i] += changes[i]


cdef inline void add_change(double* changes, double* rises, const float* old, const float* new,
                            Py_ssize_t width) noexcept nogil:
    """Adds `new - old` to `changes`, and its positive part to `rises`."""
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
