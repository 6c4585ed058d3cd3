"""Edit distance within sacrebleu's band about the diagonal, with its choice among equally cheap alignments.

Row i of the table is for the first i hypothesis words, and column j for the first j reference words. Neighbouring cells
differ by at most 1, so Myers (1999) stores a row as two bit vectors, of where the cost rises and where it falls,
and computes the next row in a few operations. A row of the band has 50 cells, so it fits one machine word however long
the reference is. The bits start after the row's *anchor* column, whose cost is kept as a number.

sacrebleu gives the cells outside the band an infinite cost, which bit vectors cannot hold. They get finite costs
instead, which never lie on a cheapest path, and so leave the band's costs as they are:

- On the left, the anchor column costs one more than the cell above it, as column 0 does.
- On the right, the row above is continued by insertions, and no word matches past its end.

Most sentences need no band at all: a reference of under 64 words fits a machine word, and if the distance is less than
any alignment outside the band costs, the band changes nothing. The same steps then run without the band's shifts.

Only a reference over 50 times as long as the hypothesis widens the band past a machine word. Such a table is filled
cell by cell.
"""

cimport cython
from libc.math cimport ceil
from libc.stdlib cimport labs
from libc.string cimport memcpy

from extractor.native.compiler cimport count_bits, eight_bytes
from extractor.native.vectors cimport LANES, in_all_lanes, lane_of, lanes_t

cdef enum:
    HALF_WIDTH = 25
    UNREACHABLE = 1 << 29

cdef enum Step:  # in order of preference
    DIAGONAL, ABOVE, LEFT

ctypedef fused bits_t:
    uint64_t
    lanes_t

cdef extern from * nogil:
    "CPU_DISPATCH(try_in_lanes)"
    int run_try_in_lanes(void* batch)


cdef struct RotationBatch:
    void* distance
    const word_t* words
    const Rotation* rotations
    int count
    int32_t* distances


@cython.final
cdef class BandedDistance:
    """Holds one thread's table. Call `set_reference`, `set_length` and `start`; then `try_rotations` and `align`."""

    def __init__(self):
        self.position_memory = Buffer()
        self.band_memory = Buffer()
        self.state_memory = Buffer()
        self.whole_memory = Buffer()
        self.lane_memory = Buffer()
        self.cost_memory = Buffer()
        self.step_memory = Buffer()

    cdef int set_reference(self, Segment reference, word_t largest_word) except -1 nogil:
        """Builds, for each word id, a bit vector of its positions in the reference."""
        cdef Py_ssize_t j, stride = reference.length // 8 + 8
        cdef uint8_t* positions = <uint8_t*>self.position_memory.zeroed((largest_word + 1) * stride)
        for j in range(reference.length):
            positions[reference.words[j] * stride + (j >> 3)] |= 1 << (j & 7)
        self.reference = reference
        self.positions = positions
        self.positions_stride = stride
        self.length = -1
        self.whole_memory.size = 0
        return 0

    cdef int set_length(self, Py_ssize_t length) except -1 nogil:
        """Lays the band out for hypotheses of this many words, at least one."""
        if length == self.length:
            return 0
        cdef Py_ssize_t i, diagonal, end = self.reference.length + 1
        cdef double ratio = self.reference.length / <double>length
        self.length = length
        self.is_wide = ratio / 2 > HALF_WIDTH
        cdef Py_ssize_t half_width = <Py_ssize_t>ceil(ratio / 2 + HALF_WIDTH) if self.is_wide else HALF_WIDTH
        self.band = <BandRow*>self.band_memory.reserve((length + 1) * sizeof(BandRow))
        self.states = <RowState*>self.state_memory.reserve((length + 1) * sizeof(RowState))
        self.band[0] = BandRow(0, end, 0, 0, 0)
        self.states[0] = RowState(~0ULL, 0, 0, 0, 0, 0, 0, 0)
        cdef BandRow* row
        self.least_cost_outside = UNREACHABLE
        for i in range(1, length + 1):
            row = &self.band[i]
            diagonal = <Py_ssize_t>(i * ratio)
            row.low = max(0, diagonal - half_width)
            row.high = min(end, diagonal + half_width)
            row.anchor = row.low - 1 if row.low > (row - 1).low else row.low
            row.beyond_above = ~low_bits((row - 1).high - row.anchor - 1)
            row.has_diagonal = low_bits((row - 1).high - row.anchor)
            if row.low > 0:
                self.least_cost_outside = min(self.least_cost_outside, cost_through(i, row.low - 1, length, end - 1))
            if row.high < end:
                self.least_cost_outside = min(self.least_cost_outside, cost_through(i, row.high, length, end - 1))
        self.band[1].beyond_above = ~0ULL  # row 0 is nothing but insertions
        return 0

    cdef int start(self, const word_t* words, Alignment alignment) except -1 nogil:
        """Aligns a new hypothesis. Its shifts only lower the distance, so this settles whether it needs a band."""
        cdef BandRow whole_row = BandRow(0, self.reference.length + 1, 0, 0, ~0ULL)
        cdef int distance
        if self.reference.length < 64 and not self.is_wide:
            while self.whole_memory.size <= self.length * <Py_ssize_t>sizeof(BandRow):
                self.whole_memory.append(&whole_row, sizeof(BandRow))
            self.band = <BandRow*>self.whole_memory.data
            self.is_banded = False
            distance = self.align(words, 0, alignment)
            if distance < self.least_cost_outside:
                return distance
        self.band = <BandRow*>self.band_memory.data
        self.is_banded = True
        return self.align(words, 0, alignment)

    cdef int align(self, const word_t* words, Py_ssize_t unchanged, Alignment alignment) except -1 nogil:
        """Fills `alignment` by tracing a cheapest path back, and returns the distance.

        The first `unchanged` words must be those of the call before, whose rows are reused.
        """
        cdef int distance = self.fill_cells(words) if self.is_wide else self.fill_states(words, unchanged)
        cdef Py_ssize_t i = self.length
        cdef Py_ssize_t j = self.reference.length
        cdef const uint8_t* steps = <uint8_t*>self.step_memory.data + self.step_memory.size
        cdef Py_ssize_t steps_row = i + 1
        cdef Step step
        alignment.words_before[0] = 0
        while i or j:
            if i == 0:
                step = LEFT
            elif self.is_wide:
                if steps_row > i:
                    steps_row = i
                    steps = steps - (self.band[i].high - self.band[i].low)
                step = <Step>steps[j - self.band[i].low]
            else:
                step = step_into(&self.band[i], &self.states[i], j)
            if step == DIAGONAL:
                i, j = i - 1, j - 1
                alignment.words_before[j + 1] = i + 1
                alignment.reference_is_wrong[j] = words[i] != self.reference.words[j]
                alignment.match_position[i] = WRONG if alignment.reference_is_wrong[j] else j
            elif step == ABOVE:
                i -= 1
                alignment.match_position[i] = WRONG
            else:
                j -= 1
                alignment.words_before[j + 1] = i
                alignment.reference_is_wrong[j] = True
        return distance

    cdef int try_rotations(self, const word_t* words, const Rotation* rotations, int count,
                           int32_t* distances) except -1 nogil:
        """Computes the distance of the words last aligned under each of at most BATCH_SIZE rotations."""
        cdef RotationBatch batch = RotationBatch(<void*>self, words, rotations, count, distances)
        self.lane_memory.room_for(BATCH_SIZE * self.length * sizeof(uint64_t))
        if not self.is_wide:
            return run_try_in_lanes(&batch)
        cdef word_t* rotated = <word_t*>self.lane_memory.data
        cdef int i
        for i in range(count):
            memcpy(rotated, words, self.length * sizeof(word_t))
            put_rotated(rotated, words, rotations[i])
            distances[i] = self.fill_cells(rotated)
        return 0

    cdef void mark_cheapest_paths(self) noexcept nogil:
        """Sets each row's `inserts` and `deletes`, by tracing all cheapest paths back at once. The band is not wide.

        Bit k of `reached` is the column anchor + k.
        """
        cdef Py_ssize_t i
        cdef RowState* state
        cdef uint64_t further, rises
        cdef uint64_t reached = 1ULL << (self.reference.length - self.band[self.length].anchor)
        for i in range(self.length, 0, -1):
            state = &self.states[i]
            rises = state.rises
            reached |= (reached >> 1) & rises
            rises &= rises >> 1  # from here on, two insertions at a step
            further = reached >> 2 & rises & ~reached
            while further:
                reached |= further
                further = further >> 2 & rises & ~reached
            state.inserts = reached >> 1 & state.rises
            state.deletes = reached & (state.from_above << 1 | 1)
            reached = state.deletes | ((reached >> 1) & state.from_diagonal)
            reached <<= self.band[i].anchor - self.band[i - 1].anchor

    cdef int fill_states(self, const word_t* words, Py_ssize_t unchanged) noexcept nogil:
        """Computes and saves the bit vectors of the rows after the `unchanged` words. Returns the distance."""
        cdef RowState state = self.states[unchanged]
        cdef Py_ssize_t i
        for i in range(unchanged + 1, self.length + 1):
            state.matches = positions_of(self, words[i - 1], self.band[i].anchor)
            advance(&self.band[i] if self.is_banded else NULL, &state.matches, &state.rises, &state.falls,
                    &state.anchor_cost, &state.from_diagonal, &state.from_above)
            self.states[i] = state
        return self.length + last_cost(&self.band[self.length], state.rises, state.falls, state.anchor_cost)

    cdef int fill_cells(self, const word_t* words) except -1 nogil:
        """Fills a wide band cell by cell. It returns the distance, and leaves each row's steps in `step_memory`."""
        cdef Py_ssize_t i, j, columns = self.reference.length + 1
        cdef int32_t* above = <int32_t*>self.cost_memory.reserve(2 * columns * sizeof(int32_t))
        cdef int32_t* costs = above + columns
        cdef int32_t diagonal, vertical, horizontal
        cdef const BandRow* row
        cdef uint8_t* steps
        for j in range(columns):
            above[j] = j
        self.step_memory.size = 0
        for i in range(1, self.length + 1):
            row = &self.band[i]
            steps = <uint8_t*>self.step_memory.room_for(row.high - row.low)
            self.step_memory.size += row.high - row.low
            for j in range(row.low, row.high):
                diagonal = UNREACHABLE
                if (row - 1).low < j <= (row - 1).high:
                    diagonal = above[j - 1] + (words[i - 1] != self.reference.words[j - 1])
                vertical = above[j] + 1 if j < (row - 1).high else UNREACHABLE
                horizontal = costs[j - 1] + 1 if j > row.low else UNREACHABLE
                costs[j] = min(diagonal, vertical, horizontal)
                if costs[j] == diagonal:
                    steps[j - row.low] = DIAGONAL
                elif costs[j] == vertical:
                    steps[j - row.low] = ABOVE
                else:
                    steps[j - row.low] = LEFT
            above, costs = costs, above
        return above[columns - 1]


cdef int try_in_lanes "try_in_lanes"(void* argument) noexcept nogil:
    """Calls `fill_lanes` with a constant, so that the compiler makes a version without the band."""
    cdef RotationBatch batch = (<RotationBatch*>argument)[0]
    return fill_lanes(batch, True) if (<BandedDistance>batch.distance).is_banded else fill_lanes(batch, False)


cdef inline int fill_lanes(RotationBatch batch, bint is_banded) noexcept nogil:
    """Computes the distances of a RotationBatch, with one rotated hypothesis in each vector lane.

    All lanes start from the saved row before the first word that any of them moves. They also reuse the saved match
    vectors, except for the words that their own rotation moves.
    """
    cdef const BandRow* row
    cdef const BandRow* band = (<BandedDistance>batch.distance).band
    cdef const RowState* states = (<BandedDistance>batch.distance).states
    cdef lanes_t* matches = <lanes_t*>(<BandedDistance>batch.distance).lane_memory.data
    cdef Py_ssize_t n = (<BandedDistance>batch.distance).length
    cdef Py_ssize_t unchanged = n
    cdef Py_ssize_t i, lane, half, seam
    cdef Rotation rotation
    for lane in range(batch.count):
        unchanged = min(unchanged, batch.rotations[lane].first)
    for i in range(unchanged, n):
        matches[2 * i] = matches[2 * i + 1] = in_all_lanes(states[i + 1].matches)
    for lane in range(batch.count):
        rotation = batch.rotations[lane]
        seam = rotation.first + rotation.last - rotation.middle
        put_matches(<BandedDistance>batch.distance, batch.words + rotation.middle,
                    rotation.first, seam, lane, is_banded)
        put_matches(<BandedDistance>batch.distance, batch.words + rotation.first,
                    seam, rotation.last, lane, is_banded)

    cdef lanes_t[2] rises, falls, anchor_cost
    cdef lanes_t unused
    for half in range(2):
        rises[half] = in_all_lanes(states[unchanged].rises)
        falls[half] = in_all_lanes(states[unchanged].falls)
        anchor_cost[half] = in_all_lanes(states[unchanged].anchor_cost)
    for i in range(unchanged, n):
        row = &band[i + 1] if is_banded else NULL
        advance(row, &matches[2 * i], &rises[0], &falls[0], &anchor_cost[0], &unused, &unused)
        advance(row, &matches[2 * i + 1], &rises[1], &falls[1], &anchor_cost[1], &unused, &unused)
    for half in range(2):
        for lane in range(LANES):
            batch.distances[half * LANES + lane] = n + last_cost(
                &band[n], lane_of(rises[half], lane), lane_of(falls[half], lane), lane_of(anchor_cost[half], lane)
            )
    return 0


cdef inline void put_matches(BandedDistance distance, const word_t* words, Py_ssize_t start, Py_ssize_t end,
                             Py_ssize_t lane, bint is_banded) noexcept nogil:
    """Sets one lane's match vectors, for these words at the positions start:end."""
    cdef const uint8_t* positions = distance.positions
    cdef const BandRow* band = distance.band + 1
    cdef uint64_t* matches = <uint64_t*>distance.lane_memory.data + lane
    cdef Py_ssize_t i, anchor, stride = distance.positions_stride
    for i in range(start, end):
        anchor = band[i].anchor if is_banded else 0
        matches[i * BATCH_SIZE] = eight_bytes(positions + words[i - start] * stride + (anchor >> 3)) >> (anchor & 7)


cdef inline Py_ssize_t cost_through(Py_ssize_t row, Py_ssize_t column, Py_ssize_t rows,
                                    Py_ssize_t columns) noexcept nogil:
    """Returns a lower bound on any alignment through this cell: the differences in length before and after it."""
    return labs(row - column) + labs((rows - row) - (columns - column))


cdef inline uint64_t low_bits(Py_ssize_t count) noexcept nogil:
    return (1ULL << count) - 1 if count < 64 else ~0ULL


cdef inline void advance(const BandRow* row, bits_t* matches, bits_t* rises, bits_t* falls, bits_t* anchor_cost,
                         bits_t* from_diagonal, bits_t* from_above) noexcept nogil:
    """Turns the bit vectors of the row above into those of this row, for one hypothesis or one in each lane.

    With a band's `row`, it first shifts them to that row's anchor. Then comes Myers' step, with one vector negated,
    which nearly halves its longest chain of dependent operations.
    """
    cdef bits_t up = rises[0]
    cdef bits_t down = falls[0]
    cdef bits_t cost = anchor_cost[0]
    cdef bits_t equal = matches[0]
    cdef int32_t _
    if row != NULL:
        for _ in range(row.anchor - (row - 1).anchor):
            cost = cost + (up & 1) - (down & 1)
            up = up >> 1
            down = down >> 1
        up |= row.beyond_above
        down &= ~row.beyond_above
        equal &= row.has_diagonal

    cdef bits_t carried = (equal & up) + up
    cdef bits_t as_diagonal = (carried ^ up) | (equal | down)
    cdef bits_t not_over_above = (carried | (equal | up)) & ~down
    cdef bits_t under_above = as_diagonal & up
    from_diagonal[0] = equal | ~as_diagonal
    from_above[0] = ~not_over_above
    rises[0] = under_above << 1 | (not_over_above << 1 & ~as_diagonal)
    falls[0] = as_diagonal & ~(not_over_above << 1)
    anchor_cost[0] = cost


cdef inline int last_cost(const BandRow* row, uint64_t rises, uint64_t falls, uint64_t anchor_cost) noexcept nogil:
    """Returns the cost of the row's last cell, minus the row's number."""
    cdef uint64_t columns = low_bits(row.high - 1 - row.anchor)
    return anchor_cost + count_bits(rises & columns) - count_bits(falls & columns)


cdef inline Step step_into(const BandRow* row, const RowState* state, Py_ssize_t column) noexcept nogil:
    """Returns the step by which sacrebleu's alignment enters this cell."""
    if column == row.anchor:
        return ABOVE
    cdef uint64_t bit = 1ULL << (column - row.anchor - 1)
    if state.from_diagonal & row.has_diagonal & bit:
        return DIAGONAL
    return ABOVE if state.from_above & bit and column < (row - 1).high else LEFT
