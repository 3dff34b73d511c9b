from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy


# simd.h states the contract of each routine.
cdef extern from "simd.h" nogil:
    ctypedef struct AsciiClasses "fv_ascii_classes":
        uint8_t table[128]
        int steps
        int8_t after[128]
        uint8_t change[128]

    ctypedef struct Path "fv_path":
        const char* name
        size_t (*copy_ascii)(const void*, int, size_t, uint8_t*, int) noexcept nogil
        void (*classify)(
            const uint8_t*, const uint8_t*, size_t, const AsciiClasses*, uint64_t*, uint64_t*
        ) noexcept nogil
        size_t (*list_bits)(const uint64_t*, size_t, uint32_t*) noexcept nogil
        void (*rank)(const int32_t*, size_t, int32_t*) noexcept nogil
        size_t (*murmur)(const uint8_t*, const uint32_t*, size_t, uint32_t*) noexcept nogil
        int rank_limit
        void (*sum_rows)(
            const float*, size_t, const int32_t*, const float*, size_t, size_t, float*
        ) noexcept nogil
        size_t (*sift)(
            int16_t*, size_t, const int8_t**, const int16_t*, size_t, size_t, int16_t, uint32_t*
        ) noexcept nogil
        size_t (*make_keys)(
            const uint8_t*, const uint32_t*, size_t, size_t, const uint32_t*, void*, uint32_t*,
            uint32_t*
        ) noexcept nogil
        size_t (*match_keys)(
            const void*, uint32_t, uint32_t, const void*, size_t, size_t, uint32_t*, uint32_t*
        ) noexcept nogil
        size_t (*take_nonzero)(
            uint32_t*, const uint32_t*, size_t, uint32_t*, uint32_t*
        ) noexcept nogil
        size_t (*fold)(
            const uint64_t*, const uint16_t*, size_t, uint8_t*, uint8_t*, size_t*, bint*
        ) noexcept nogil

    enum:
        SIFT_RUN "FV_SIFT_RUN"
        PANEL_FLOATS "FV_PANEL_WIDTH"

    const Path* usable_paths "fv_paths" (int* count)
    bint unlikely "fv_unlikely" (bint condition)
    void prefetch "fv_prefetch" (const void* address)
    void prefetch_to_write "fv_prefetch_to_write" (const void* address)
    int lowest_bit "fv_lowest_bit" (uint64_t word)
    int highest_bit "fv_highest_bit" (uint64_t word)
    uint64_t swap_bytes "fv_swap_bytes" (uint64_t word)
    uint64_t fold_product "fv_fold_product" (uint64_t a, uint64_t b)
    uint32_t hash_short "fv_hash_key" (uint64_t head, uint64_t tail, const uint32_t* seeds)
    uint32_t if_below "fv_if_below" (uint32_t a, uint32_t b, uint32_t yes, uint32_t no)
    void ask_for_huge_pages "fv_ask_for_huge_pages" (void* address, size_t size)
    uint32_t load_acquire32 "fv_load_acquire32" (const uint32_t* word)
    void store_release32 "fv_store_release32" (uint32_t* word, uint32_t value)
    bint compare_exchange32 "fv_compare_exchange32" (uint32_t* word, uint32_t old, uint32_t new)
    uint32_t fetch_add32 "fv_fetch_add32" (uint32_t* word, uint32_t value)
    uint64_t load_acquire64 "fv_load_acquire64" (const uint64_t* word)
    void store_release64 "fv_store_release64" (uint64_t* word, uint64_t value)
    bint compare_exchange64 "fv_compare_exchange64" (uint64_t* word, uint64_t old, uint64_t new)
    uint64_t fetch_add64 "fv_fetch_add64" (uint64_t* word, uint64_t value)
    void spin_pause "fv_spin_pause" ()
    void yield_thread "fv_yield_thread" ()

cdef enum:
    OVERHANG = 64  # Items past its input or output that a routine may touch.
    MAX_RANKED = 256  # No path's rank_limit is higher.

cdef const Path* vector


cdef inline uint32_t load32(const uint8_t* address) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, address, 4)
    return word


cdef inline uint64_t load64(const uint8_t* address) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, address, 8)
    return word
