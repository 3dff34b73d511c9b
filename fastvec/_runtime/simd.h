/* Everything that depends on the processor or the compiler. The first version of each routine is
 * its scalar twin and states its contract; the others give the same result with vectors. */
#ifndef FASTVEC_SIMD_H
#define FASTVEC_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || SIZE_MAX < UINT64_MAX
#error "fastvec needs a 64-bit little-endian processor"
#endif
#if defined(__x86_64__) || defined(_M_X64)
#define FV_X86
#include <immintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FV_NEON
#include <arm_neon.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

/* ---- Single instructions ---- */

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define FV_TARGET(features)
#define fv_unlikely(condition) (condition)
#define fv_swap_bytes _byteswap_uint64
#ifdef FV_X86
#define fv_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define fv_prefetch_to_write(address) _m_prefetchw((void *)(address))
#define fv_release_fence() _ReadWriteBarrier()
#else
#define fv_prefetch(address) __prefetch(address)
#define fv_prefetch_to_write(address) __prefetch(address)
#define fv_release_fence() __dmb(_ARM64_BARRIER_ISH)
#endif
static inline int fv_lowest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return (int)bit;
}
static inline int fv_highest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanReverse64(&bit, word);
    return (int)bit;
}
static inline uint64_t fv_fold_product(uint64_t a, uint64_t b) { return a * b ^ __umulh(a, b); }
#else
#define FV_TARGET(features) __attribute__((target(features)))
#define fv_unlikely(condition) __builtin_expect(!!(condition), 0)
#define fv_swap_bytes __builtin_bswap64
#define fv_prefetch(address) __builtin_prefetch(address)
#ifdef FV_X86 /* The built-in gives this instruction only under a flag for the processor. */
#define fv_prefetch_to_write(address) __asm__ volatile("prefetchw (%0)" : : "r"(address))
#else
#define fv_prefetch_to_write(address) __builtin_prefetch(address, 1)
#endif
#define fv_release_fence() __atomic_thread_fence(__ATOMIC_RELEASE)
#define fv_lowest_bit __builtin_ctzll
#define fv_highest_bit(word) (63 - __builtin_clzll(word))
static inline uint64_t fv_fold_product(uint64_t a, uint64_t b) {
    return a * b ^ (uint64_t)((__uint128_t)a * b >> 64);
}
#endif

/* a < b ? yes : no, where the outcome is a coin toss. gcc would make a branch of it. */
static inline uint32_t fv_if_below(uint32_t a, uint32_t b, uint32_t yes, uint32_t no) {
#if defined(FV_X86) && defined(__GNUC__)
    __asm__("cmpl %2, %1; cmovb %3, %0" : "+r"(no) : "r"(a), "r"(b), "r"(yes) : "cc");
    return no;
#else
    return no ^ ((no ^ yes) & (0U - (a < b)));
#endif
}

/* ---- Atomics, on aligned words. Those that both read and write are also full barriers. ---- */

#if defined(_MSC_VER) && !defined(__clang__)
#define FV_ATOMICS(bits, type, suffix)                                                             \
    static inline uint##bits##_t fv_load_acquire##bits(const uint##bits##_t *word) {               \
        uint##bits##_t value = *(const volatile uint##bits##_t *)word;                             \
        fv_release_fence(); /* With this compiler it orders loads too. */                          \
        return value;                                                                              \
    }                                                                                              \
    static inline void fv_store_release##bits(uint##bits##_t *word, uint##bits##_t value) {        \
        fv_release_fence();                                                                        \
        *(volatile uint##bits##_t *)word = value;                                                  \
    }                                                                                              \
    static inline int fv_compare_exchange##bits(uint##bits##_t *word, uint##bits##_t expected,     \
                                                uint##bits##_t desired) {                          \
        return _InterlockedCompareExchange##suffix((volatile type *)word, (type)desired,           \
                                                   (type)expected) == (type)expected;              \
    }                                                                                              \
    static inline uint##bits##_t fv_fetch_add##bits(uint##bits##_t *word, uint##bits##_t value) {  \
        return (uint##bits##_t)_InterlockedExchangeAdd##suffix((volatile type *)word, (type)value); \
    }
FV_ATOMICS(32, long, )
FV_ATOMICS(64, __int64, 64)
#else
#define FV_ATOMICS(bits)                                                                           \
    static inline uint##bits##_t fv_load_acquire##bits(const uint##bits##_t *word) {               \
        return __atomic_load_n(word, __ATOMIC_ACQUIRE);                                            \
    }                                                                                              \
    static inline void fv_store_release##bits(uint##bits##_t *word, uint##bits##_t value) {        \
        __atomic_store_n(word, value, __ATOMIC_RELEASE);                                           \
    }                                                                                              \
    static inline int fv_compare_exchange##bits(uint##bits##_t *word, uint##bits##_t expected,     \
                                                uint##bits##_t desired) {                          \
        return __atomic_compare_exchange_n(word, &expected, desired, 0, __ATOMIC_SEQ_CST,          \
                                           __ATOMIC_SEQ_CST);                                      \
    }                                                                                              \
    static inline uint##bits##_t fv_fetch_add##bits(uint##bits##_t *word, uint##bits##_t value) {  \
        return __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);                                  \
    }
FV_ATOMICS(32)
FV_ATOMICS(64)
#endif

/* For a loop that waits on another thread: a pause at first, and then the rest of the time slice. */
#if defined(FV_X86)
#define fv_spin_pause() _mm_pause()
#elif defined(FV_NEON) && defined(_MSC_VER) && !defined(__clang__)
#define fv_spin_pause() __yield()
#elif defined(FV_NEON)
#define fv_spin_pause() __asm__ __volatile__("yield")
#else
#define fv_spin_pause() ((void)0)
#endif
#ifdef _WIN32
__declspec(dllimport) int __stdcall SwitchToThread(void); /* windows.h defines too many names. */
#define fv_yield_thread() ((void)SwitchToThread())
#else
#include <sched.h>
#define fv_yield_thread() ((void)sched_yield())
#endif

#ifdef MADV_HUGEPAGE
#define fv_ask_for_huge_pages(address, size) madvise(address, size, MADV_HUGEPAGE)
#else
#define fv_ask_for_huge_pages(address, size) ((void)0)
#endif

/* ---- Scalar ---- */

/* The class byte of each ASCII character. For processors without a wide table lookup, its top
 * two bits are also given as steps: they change by `change[i]` after character `after[i]`. */
typedef struct {
    uint8_t table[128];
    int steps;
    int8_t after[128];
    uint8_t change[128];
} fv_ascii_classes;

/* Copies leading ASCII characters, of `width` bytes each, to single bytes, and says how many. It
 * may stop early, reads only `count` characters, and may write 64 bytes past the last one. */
static inline size_t fv_copy_ascii_scalar(const void *source, int width, size_t count,
                                          uint8_t *out, int lower) {
    size_t i;
    for (i = 0; i < count; i++) {
        uint32_t c = width == 1   ? ((const uint8_t *)source)[i]
                     : width == 2 ? ((const uint16_t *)source)[i]
                                  : ((const uint32_t *)source)[i];
        if (c > 127) break;
        out[i] = (uint8_t)(lower && c - 'A' < 26 ? c + 32 : c);
    }
    return i;
}

/* For each block of 64 bytes, gathers bit 7 and bit 6 of the bytes' classes into two masks. A
 * byte outside ASCII has its class at the same place in `classes`. */
static inline void fv_classify_scalar(const uint8_t *text, const uint8_t *classes, size_t blocks,
                                      const fv_ascii_classes *ascii, uint64_t *bit7,
                                      uint64_t *bit6) {
    for (size_t block = 0; block < blocks; block++, text += 64, classes += 64) {
        bit7[block] = bit6[block] = 0;
        for (int i = 0; i < 64; i++) {
            uint64_t kind = text[i] < 128 ? ascii->table[text[i]] : classes[i];
            bit7[block] |= (kind >> 7) << i;
            bit6[block] |= (kind >> 6 & 1) << i;
        }
    }
}

/* Lists the positions of the set bits and says how many. It may write 64 places past the last. */
static inline size_t fv_list_bits_scalar(const uint64_t *masks, size_t blocks, uint32_t *out) {
    size_t count = 0;
    for (size_t block = 0; block < blocks; block++)
        for (uint64_t mask = masks[block]; mask; mask &= mask - 1)
            out[count++] = (uint32_t)(block * 64 + fv_lowest_bit(mask));
    return count;
}

/* Counts the smaller keys for each key. It may read and write 64 places past `count`. */
static inline void fv_rank_scalar(const int32_t *keys, size_t count, int32_t *ranks) {
    for (size_t i = 0; i < count; i++) {
        int32_t rank = 0;
        for (size_t j = 0; j < count; j++) rank += keys[j] < keys[i];
        ranks[i] = rank;
    }
}

/* MurmurHash3 of the first few spans (pairs of start and end), a span to a lane; says how many.
 * murmur.pyx does the rest, and so is the scalar twin. It may read 16 bytes past a span. */
static inline size_t fv_murmur_none(const uint8_t *text, const uint32_t *spans, size_t count,
                                    uint32_t *hashes) {
    return 0;
}

/* Folds the first few of `count` characters, and says how many. A character's entry holds, from the
 * low end, 4 bytes of text, how many of them count, their class, and a top bit without which it is
 * not folded here. It appends at `*length`, which it advances, may write 32 bytes past that, and
 * sets `*beyond_ascii` if the text is. character_table.pyx does the rest, as the scalar twin. */
static inline size_t fv_fold_none(const uint64_t *entries, const uint16_t *source, size_t count,
                                  uint8_t *text, uint8_t *classes, size_t *length,
                                  int *beyond_ascii) {
    return 0;
}

/* A term's key is 16 bytes: each of its first bytes plus one, then zeros. No byte may be 0xFF. */
typedef struct {
    uint64_t head, tail;
} fv_key;

/* NH, the universal hash of UMAC, folded to 32 bits. The top bit is set, so that it is never 0. */
#define FV_KEY_FACTOR 0x9E3779B1U
static inline uint32_t fv_hash_key(uint64_t head, uint64_t tail, const uint32_t *seeds) {
    uint64_t sum = (uint64_t)((uint32_t)head + seeds[0]) * ((uint32_t)(head >> 32) + seeds[1]) +
                   (uint64_t)((uint32_t)tail + seeds[2]) * ((uint32_t)(tail >> 32) + seeds[3]);
    uint32_t hash = (uint32_t)(sum ^ sum >> 32) * FV_KEY_FACTOR;
    return (hash ^ hash >> 16) | 0x80000000U;
}

/* Writes the key and its hash for each span from `i` to `count`. Lists those of over 16 bytes in
 * `longer`, and says how many. It may read 16 bytes past a span, and write 8 places past the
 * list. */
static inline size_t fv_make_keys_scalar(const uint8_t *text, const uint32_t *spans, size_t i,
                                         size_t count, const uint32_t *seeds, void *keys,
                                         uint32_t *hashes, uint32_t *longer) {
    static const uint64_t masks[4] = {~0ULL, ~0ULL, 0, 0};
    size_t listed = 0;
    for (; i < count; i++) {
        uint32_t length = spans[2 * i + 1] - spans[2 * i];
        fv_key key, mask;
        memcpy(&key, text + spans[2 * i], 16);
        memcpy(&mask, (const uint8_t *)masks + 16 - (length < 16 ? length : 16), 16);
        key.head = (key.head + 0x0101010101010101ULL) & mask.head;
        key.tail = (key.tail + 0x0101010101010101ULL) & mask.tail;
        memcpy((fv_key *)keys + i, &key, 16);
        hashes[i] = fv_hash_key(key.head, key.tail, seeds);
        longer[listed] = (uint32_t)i;
        listed += length > 16;
    }
    return listed;
}

/* Compares each key from `i` to `count` with stored[ids[i] & mask], lists those that differ in
 * `wrong`, and says how many. It masks the ids, but if `empty` is ~0, an id of 0 becomes that and
 * is not listed. It may write 8 places past the list. */
static inline size_t fv_match_keys_scalar(const void *stored, uint32_t mask, uint32_t empty,
                                          const void *keys, size_t i, size_t count, uint32_t *ids,
                                          uint32_t *wrong) {
    size_t listed = 0;
    for (; i < count; i++) {
        uint32_t absent = (0U - (ids[i] == 0)) & empty;
        fv_key one, other;
        memcpy(&one, (const fv_key *)stored + (ids[i] & mask), 16);
        memcpy(&other, (const fv_key *)keys + i, 16);
        ids[i] = (ids[i] & mask) | absent;
        wrong[listed] = (uint32_t)i;
        listed += (((one.head ^ other.head) | (one.tail ^ other.tail)) != 0) & ~absent;
    }
    return listed;
}

/* The vector versions of fv_rank differ only in their type and in four instructions. They rank four
 * vectors of keys at a time, or two if no more are left. */
#define FV_RANK_SOME(many, vector, lanes, load, store, broadcast, count_smaller)                  \
    {                                                                                             \
        vector some[many], sums[many];                                                            \
        for (int k = 0; k < many; k++) some[k] = load(keys + i + k * lanes);                      \
        for (int k = 0; k < many; k++) sums[k] = broadcast(0);                                    \
        for (size_t j = 0; j < count; j++) {                                                      \
            vector other = broadcast(keys[j]);                                                    \
            for (int k = 0; k < many; k++) sums[k] = count_smaller(sums[k], other, some[k]);      \
        }                                                                                         \
        for (int k = 0; k < many; k++) store(ranks + i + k * lanes, sums[k]);                     \
    }
#define FV_RANK(vector, lanes, load, store, broadcast, count_smaller)                             \
    size_t i = 0;                                                                                 \
    for (; i + 2 * lanes < count; i += 4 * lanes)                                                 \
        FV_RANK_SOME(4, vector, lanes, load, store, broadcast, count_smaller)                     \
    if (i < count) FV_RANK_SOME(2, vector, lanes, load, store, broadcast, count_smaller)

/* For each byte, the positions of its set bits, lowest first, a byte each. */
#define FV_PUSH(b, i, rest) (((uint64_t)(rest) << ((b) >> i & 1) * 8) + ((b) >> i & 1) * i)
#define FV_PLACES1(b)                                                                      \
    FV_PUSH(b, 0, FV_PUSH(b, 1, FV_PUSH(b, 2, FV_PUSH(b, 3,                                \
    FV_PUSH(b, 4, FV_PUSH(b, 5, FV_PUSH(b, 6, FV_PUSH(b, 7, 0))))))))
#define FV_PLACES4(b) FV_PLACES1(b), FV_PLACES1(b + 1), FV_PLACES1(b + 2), FV_PLACES1(b + 3)
#define FV_PLACES16(b) FV_PLACES4(b), FV_PLACES4(b + 4), FV_PLACES4(b + 8), FV_PLACES4(b + 12)
#define FV_PLACES64(b) FV_PLACES16(b), FV_PLACES16(b + 16), FV_PLACES16(b + 32), FV_PLACES16(b + 48)
static const uint64_t fv_places[256] = {FV_PLACES64(0), FV_PLACES64(64), FV_PLACES64(128),
                                        FV_PLACES64(192)};

#ifdef FV_X86
/* ---- SSE2 ---- */

#define FV_LOAD128(address) _mm_loadu_si128((const __m128i *)(address))
#define FV_STORE128(address, value) _mm_storeu_si128((__m128i *)(address), value)
#define FV_SMALLER128(ranks, other, keys) _mm_sub_epi32(ranks, _mm_cmpgt_epi32(keys, other))

/* Sixteen characters as bytes; one outside ASCII has its top bit set. */
static inline __m128i fv_narrow_sse2(const uint8_t *source, int width) {
    __m128i first = FV_LOAD128(source), second, cap = _mm_set1_epi16(128);
    if (width == 1) return first;
    second = FV_LOAD128(source + 16);
    if (width == 4) {
        first = _mm_packs_epi32(first, second);
        second = _mm_packs_epi32(FV_LOAD128(source + 32), FV_LOAD128(source + 48));
    }
    return _mm_packus_epi16(_mm_sub_epi16(first, _mm_subs_epu16(first, cap)),
                            _mm_sub_epi16(second, _mm_subs_epu16(second, cap)));
}

static inline size_t fv_copy_ascii_sse2(const void *source, int width, size_t count, uint8_t *out,
                                        int lower) {
    __m128i shift = _mm_set1_epi8(lower ? 32 : 0);
    if (count < 16) return 0;
    for (size_t next = 0; next < count; next += 16) {
        size_t i = next < count - 16 ? next : count - 16;
        __m128i bytes = fv_narrow_sse2((const uint8_t *)source + i * width, width);
        __m128i capitals = _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('A' - 1)),
                                         _mm_cmplt_epi8(bytes, _mm_set1_epi8('Z' + 1)));
        int others = _mm_movemask_epi8(bytes);
        FV_STORE128(out + i, _mm_or_si128(bytes, _mm_and_si128(capitals, shift)));
        if (others) return i + fv_lowest_bit(others);
    }
    return count;
}

static inline void fv_classify_sse2(const uint8_t *text, const uint8_t *classes, size_t blocks,
                                    const fv_ascii_classes *ascii, uint64_t *bit7,
                                    uint64_t *bit6) {
    for (size_t block = 0; block < blocks; block++, text += 64, classes += 64) {
        __m128i bytes[4], kinds[4];
        for (int k = 0; k < 4; k++) {
            bytes[k] = FV_LOAD128(text + 16 * k);
            kinds[k] = _mm_and_si128(_mm_cmplt_epi8(bytes[k], _mm_setzero_si128()),
                                     FV_LOAD128(classes + 16 * k));
        }
        for (int step = 0; step < ascii->steps; step++) {
            __m128i after = _mm_set1_epi8(ascii->after[step]);
            __m128i change = _mm_set1_epi8((char)ascii->change[step]);
            for (int k = 0; k < 4; k++)
                kinds[k] =
                    _mm_xor_si128(kinds[k], _mm_and_si128(_mm_cmpgt_epi8(bytes[k], after), change));
        }
        bit7[block] = bit6[block] = 0;
        for (int k = 0; k < 4; k++) {
            bit7[block] |= (uint64_t)_mm_movemask_epi8(kinds[k]) << 16 * k;
            bit6[block] |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi16(kinds[k], 1)) << 16 * k;
        }
    }
}

static inline void fv_rank_sse2(const int32_t *keys, size_t count, int32_t *ranks) {
    FV_RANK(__m128i, 4, FV_LOAD128, FV_STORE128, _mm_set1_epi32, FV_SMALLER128)
}

/* ---- AVX2 ---- */

#define FV_AVX2 FV_TARGET("avx2,bmi,popcnt") static inline
#define FV_LOAD256(address) _mm256_loadu_si256((const __m256i *)(address))
#define FV_STORE256(address, value) _mm256_storeu_si256((__m256i *)(address), value)
#define FV_SMALLER256(ranks, other, keys) _mm256_sub_epi32(ranks, _mm256_cmpgt_epi32(keys, other))

FV_AVX2 uint64_t fv_top_bits_avx2(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

FV_AVX2 size_t fv_copy_ascii_avx2(const void *source, int width, size_t count, uint8_t *out,
                                  int lower) {
    __m256i shift = _mm256_set1_epi8(lower ? 32 : 0);
    if (width != 1 || count < 32) return fv_copy_ascii_sse2(source, width, count, out, lower);
    for (size_t next = 0; next < count; next += 32) {
        size_t i = next < count - 32 ? next : count - 32;
        __m256i bytes = FV_LOAD256((const uint8_t *)source + i);
        __m256i from_a = _mm256_add_epi8(bytes, _mm256_set1_epi8(128 - 'A'));
        __m256i capitals = _mm256_cmpgt_epi8(_mm256_set1_epi8(-128 + 26), from_a);
        uint32_t others = (uint32_t)_mm256_movemask_epi8(bytes);
        FV_STORE256(out + i, _mm256_or_si256(bytes, _mm256_and_si256(capitals, shift)));
        if (others) return i + _tzcnt_u32(others);
    }
    return count;
}

/* In each byte's top bit: whether it is in a set of ASCII characters, or outside ASCII, what is
 * `given`. A set has a byte for each low nibble, in which `bit` stands for the high one. */
FV_AVX2 __m256i fv_member_avx2(__m256i set, __m256i bytes, __m256i bit, __m256i given) {
    __m256i member = _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(set, bytes), bit), bit);
    return _mm256_or_si256(member, _mm256_and_si256(bytes, given));
}

FV_AVX2 void fv_classify_avx2(const uint8_t *text, const uint8_t *classes, size_t blocks,
                              const fv_ascii_classes *ascii, uint64_t *bit7, uint64_t *bit6) {
    __m256i zero = _mm256_setzero_si256(), set7 = zero, set6 = zero;
    __m256i bits = _mm256_set1_epi64x((long long)0x8040201008040201ULL);
    for (int high = 0; high < 8; high++) {
        __m256i row = _mm256_broadcastsi128_si256(FV_LOAD128(ascii->table + 16 * high));
        __m256i bit = _mm256_set1_epi8((char)(1 << high));
        set7 = _mm256_or_si256(set7, _mm256_blendv_epi8(zero, bit, row));
        set6 = _mm256_or_si256(set6, _mm256_blendv_epi8(zero, bit, _mm256_add_epi8(row, row)));
    }
    for (size_t block = 0; block < blocks; block++, text += 64, classes += 64) {
        __m256i in7[2], in6[2];
        for (int k = 0; k < 2; k++) {
            __m256i bytes = FV_LOAD256(text + 32 * k);
            __m256i highs = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(7));
            __m256i bit = _mm256_shuffle_epi8(bits, highs);
            __m256i given = FV_LOAD256(classes + 32 * k);
            in7[k] = fv_member_avx2(set7, bytes, bit, given);
            in6[k] = fv_member_avx2(set6, bytes, bit, _mm256_add_epi8(given, given));
        }
        bit7[block] = fv_top_bits_avx2(in7[0], in7[1]);
        bit6[block] = fv_top_bits_avx2(in6[0], in6[1]);
    }
}

FV_AVX2 __m256i fv_places_avx2(uint32_t byte) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(fv_places + byte)));
}

/* Writes `first` plus the position of each of a byte's set bits, and returns where they end. */
FV_AVX2 uint32_t *fv_list_byte_avx2(uint32_t byte, __m256i first, uint32_t *out) {
    FV_STORE256(out, _mm256_add_epi32(fv_places_avx2(byte), first));
    return out + _mm_popcnt_u32(byte);
}

FV_AVX2 size_t fv_list_bits_avx2(const uint64_t *masks, size_t blocks, uint32_t *out) {
    __m256i first = _mm256_setzero_si256();
    uint32_t *next = out;
    for (size_t block = 0; block < blocks; block++)
        for (int k = 0; k < 8; k++) {
            next = fv_list_byte_avx2(((const uint8_t *)(masks + block))[k], first, next);
            first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
        }
    return (size_t)(next - out);
}

#define FV_SIGNS256(words) ((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(words)))
#define FV_PAIR256(low, high) _mm256_set_m128i(FV_LOAD128(high), FV_LOAD128(low))
#define FV_TIMES256(words, factor) _mm256_mullo_epi32(words, _mm256_set1_epi32((int)(factor)))
#define FV_MIX256(words, bits) _mm256_xor_si256(words, _mm256_srli_epi32(words, bits))
/* In each half, the even or the odd words of `a` and then of `b`. */
#define FV_PICK256(a, b, which) \
    _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), which))
/* In each half, byte `k` of that half sixteen times. */
#define FV_SPREAD256(bytes, k) _mm256_shuffle_epi8(bytes, _mm256_set1_epi8((char)(k)))
#define FV_BYTE_PLACES256                                     \
    _mm256_set_epi64x(0x0f0e0d0c0b0a0908, 0x0706050403020100, \
                      0x0f0e0d0c0b0a0908, 0x0706050403020100)
#define FV_EVEN 0x88
#define FV_ODD 0xdd

/* Each vector holds keys k and k + 4, so that the hashes come out in order. */
FV_AVX2 size_t fv_make_keys_avx2(const uint8_t *text, const uint32_t *spans, size_t i, size_t count,
                                 const uint32_t *seeds, void *keys, uint32_t *hashes,
                                 uint32_t *longer) {
    __m256i seed = FV_PAIR256(seeds, seeds), most = _mm256_set1_epi32(17);
    uint32_t *next = longer;
    for (; i + 8 <= count; i += 8) {
        const uint32_t *edges = spans + 2 * i;
        __m256i low = FV_PAIR256(edges, edges + 8), high = FV_PAIR256(edges + 4, edges + 12);
        __m256i lengths = _mm256_min_epu32(
            _mm256_sub_epi32(FV_PICK256(low, high, FV_ODD), FV_PICK256(low, high, FV_EVEN)), most);
        __m256i products[4], hash;
        for (int k = 0; k < 4; k++) {
            __m256i length = FV_SPREAD256(lengths, 4 * k);
            __m256i key = FV_PAIR256(text + edges[2 * k], text + edges[2 * k + 8]);
            key = _mm256_and_si256(_mm256_add_epi8(key, _mm256_set1_epi8(1)),
                                   _mm256_cmpgt_epi8(length, FV_BYTE_PLACES256));
            FV_STORE128((fv_key *)keys + i + k, _mm256_castsi256_si128(key));
            FV_STORE128((fv_key *)keys + i + k + 4, _mm256_extracti128_si256(key, 1));
            key = _mm256_add_epi32(key, seed);
            products[k] = _mm256_mul_epu32(key, _mm256_srli_epi64(key, 32));
        }
        low = _mm256_add_epi64(_mm256_unpacklo_epi64(products[0], products[1]),
                               _mm256_unpackhi_epi64(products[0], products[1]));
        high = _mm256_add_epi64(_mm256_unpacklo_epi64(products[2], products[3]),
                                _mm256_unpackhi_epi64(products[2], products[3]));
        hash = _mm256_xor_si256(FV_PICK256(low, high, FV_EVEN), FV_PICK256(low, high, FV_ODD));
        hash = FV_TIMES256(hash, FV_KEY_FACTOR);
        FV_STORE256(hashes + i, _mm256_or_si256(FV_MIX256(hash, 16), _mm256_set1_epi32(INT32_MIN)));
        next = fv_list_byte_avx2(FV_SIGNS256(_mm256_cmpeq_epi32(lengths, most)),
                                 _mm256_set1_epi32((int)i), next);
    }
    next += fv_make_keys_scalar(text, spans, i, count, seeds, keys, hashes, next);
    return (size_t)(next - longer);
}

FV_AVX2 size_t fv_match_keys_avx2(const void *stored, uint32_t mask, uint32_t empty,
                                  const void *keys, size_t i, size_t count, uint32_t *ids,
                                  uint32_t *wrong) {
    __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7), zero = _mm256_setzero_si256();
    const fv_key *held = (const fv_key *)stored;
    uint32_t *next = wrong;
    for (; i + 8 <= count; i += 8) {
        __m256i given = FV_LOAD256(ids + i), equal[4], same;
        __m256i absent =
            _mm256_and_si256(_mm256_cmpeq_epi32(given, zero), _mm256_set1_epi32((int)empty));
        for (int k = 0; k < 4; k++)
            equal[k] = _mm256_cmpeq_epi32(
                FV_PAIR256(held + (ids[i + 2 * k] & mask), held + (ids[i + 2 * k + 1] & mask)),
                FV_LOAD256((const fv_key *)keys + i + 2 * k));
        same = _mm256_packs_epi16(_mm256_packs_epi32(equal[0], equal[1]),
                                  _mm256_packs_epi32(equal[2], equal[3]));
        same = _mm256_permutevar8x32_epi32(_mm256_cmpeq_epi32(same, _mm256_set1_epi32(-1)), order);
        given = _mm256_and_si256(given, _mm256_set1_epi32((int)mask));
        FV_STORE256(ids + i, _mm256_or_si256(given, absent));
        next = fv_list_byte_avx2(FV_SIGNS256(_mm256_or_si256(same, absent)) ^ 255,
                                 _mm256_set1_epi32((int)i), next);
    }
    next += fv_match_keys_scalar(stored, mask, empty, keys, i, count, ids, next);
    return (size_t)(next - wrong);
}

/* The entries of characters 0 and 1 in the low half, and of 4 and 5 in the high. */
FV_AVX2 __m256i fv_entries_avx2(const uint64_t *entries, const uint16_t *codes) {
    return _mm256_set_epi64x((long long)fv_load_acquire64(entries + codes[5]),
                             (long long)fv_load_acquire64(entries + codes[4]),
                             (long long)fv_load_acquire64(entries + codes[1]),
                             (long long)fv_load_acquire64(entries + codes[0]));
}

/* Each half packs four characters, whose entries pad their text to 4 bytes. An output byte comes
 * from its own place plus the padding of the characters that end before it. */
FV_AVX2 size_t fv_fold_avx2(const uint64_t *entries, const uint16_t *source, size_t count,
                            uint8_t *text, uint8_t *classes, size_t *length, int *beyond_ascii) {
    __m256i seen = _mm256_setzero_si256();
    size_t i, end = *length;
    for (i = 0; i + 8 <= count; i += 8, source += 8) {
        __m256i low = fv_entries_avx2(entries, source), high = fv_entries_avx2(entries, source + 2);
        __m256i words = FV_PICK256(low, high, FV_EVEN), traits = FV_PICK256(low, high, FV_ODD);
        __m256i sizes = _mm256_shuffle_epi8(traits, _mm256_set1_epi32(0x0c080400));
        __m256i ends = FV_TIMES256(sizes, 0x01010101), from = FV_BYTE_PLACES256;
        __m256i gaps = _mm256_sub_epi8(_mm256_set1_epi8(4), sizes);
        if (FV_SIGNS256(traits) != 255) break;
        for (int k = 0; k < 3; k++) {
            __m256i ahead = _mm256_cmpgt_epi8(FV_SPREAD256(ends, k), FV_BYTE_PLACES256);
            from = _mm256_add_epi8(from, _mm256_andnot_si256(ahead, FV_SPREAD256(gaps, k)));
        }
        seen = _mm256_or_si256(seen, words);
        words = _mm256_shuffle_epi8(words, from);
        from = _mm256_or_si256(_mm256_and_si256(from, _mm256_set1_epi8(12)), _mm256_set1_epi8(1));
        traits = _mm256_shuffle_epi8(traits, from);
        FV_STORE128(text + end, _mm256_castsi256_si128(words));
        FV_STORE128(classes + end, _mm256_castsi256_si128(traits));
        end += (uint32_t)_mm256_extract_epi32(ends, 0) >> 24;
        FV_STORE128(text + end, _mm256_extracti128_si256(words, 1));
        FV_STORE128(classes + end, _mm256_extracti128_si256(traits, 1));
        end += (uint32_t)_mm256_extract_epi32(ends, 4) >> 24;
    }
    *length = end;
    *beyond_ascii |= _mm256_movemask_epi8(seen) != 0;
    return i;
}

FV_AVX2 __m256i fv_rotate_avx2(__m256i words, int bits) {
    return _mm256_or_si256(_mm256_slli_epi32(words, bits), _mm256_srli_epi32(words, 32 - bits));
}

FV_AVX2 size_t fv_murmur_avx2(const uint8_t *text, const uint32_t *spans, size_t count,
                              uint32_t *hashes) {
    __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7), zero = _mm256_setzero_si256();
    for (size_t i = 0; i + 8 <= count; i += 8, spans += 16) {
        __m256i low = _mm256_permutevar8x32_epi32(FV_LOAD256(spans), order);
        __m256i high = _mm256_permutevar8x32_epi32(FV_LOAD256(spans + 8), order);
        __m256i ends = _mm256_permute2x128_si256(low, high, 0x31);
        __m256i lengths = _mm256_sub_epi32(ends, _mm256_permute2x128_si256(low, high, 0x20));
        __m256i state = zero, left = lengths, rows[4], pairs[4], words[4];
        uint32_t later[16];
        const uint32_t *starts = spans;
        for (;;) {
            for (int k = 0; k < 4; k++)
                rows[k] = FV_PAIR256(text + starts[2 * k], text + starts[2 * k + 8]);
            for (int k = 0; k < 2; k++) {
                pairs[k] = _mm256_unpacklo_epi32(rows[2 * k], rows[2 * k + 1]);
                pairs[k + 2] = _mm256_unpackhi_epi32(rows[2 * k], rows[2 * k + 1]);
            }
            for (int k = 0; k < 4; k += 2) {
                words[k] = _mm256_unpacklo_epi64(pairs[k], pairs[k + 1]);
                words[k + 1] = _mm256_unpackhi_epi64(pairs[k], pairs[k + 1]);
            }
            for (int k = 0; k < 4; k++) {
                __m256i taken = _mm256_min_epu32(left, _mm256_set1_epi32(4));
                __m256i past = _mm256_sllv_epi32(_mm256_set1_epi32(-1), _mm256_slli_epi32(taken, 3));
                __m256i block = FV_TIMES256(_mm256_andnot_si256(past, words[k]), 0xcc9e2d51), whole;
                state = _mm256_xor_si256(state, FV_TIMES256(fv_rotate_avx2(block, 15), 0x1b873593));
                whole = fv_rotate_avx2(state, 13);
                whole = _mm256_add_epi32(_mm256_add_epi32(whole, _mm256_slli_epi32(whole, 2)),
                                         _mm256_set1_epi32((int)0xe6546b64));
                state = _mm256_blendv_epi8(whole, state, _mm256_srai_epi32(past, 31));
                left = _mm256_sub_epi32(left, taken);
                if (k == 2 && _mm256_testz_si256(left, left)) break; /* Few words are longer. */
            }
            if (_mm256_testz_si256(left, left)) break;
            low = _mm256_permute4x64_epi64(_mm256_sub_epi32(ends, left), 0xd8);
            FV_STORE256(later, _mm256_unpacklo_epi32(low, low));
            FV_STORE256(later + 8, _mm256_unpackhi_epi32(low, low));
            starts = later;
        }
        state = _mm256_xor_si256(state, lengths);
        state = FV_TIMES256(FV_MIX256(state, 16), 0x85ebca6b);
        state = FV_TIMES256(FV_MIX256(state, 13), 0xc2b2ae35);
        FV_STORE256(hashes + i, FV_MIX256(state, 16));
    }
    return count - count % 8;
}

FV_AVX2 void fv_rank_avx2(const int32_t *keys, size_t count, int32_t *ranks) {
    FV_RANK(__m256i, 8, FV_LOAD256, FV_STORE256, _mm256_set1_epi32, FV_SMALLER256)
}

/* ---- AVX-512, from Ice Lake and Zen 4 on, where it no longer lowers the clock ---- */

#define FV_AVX512 FV_TARGET("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt") static inline
#define FV_SMALLER512(ranks, other, keys) \
    _mm512_mask_add_epi32(ranks, _mm512_cmplt_epi32_mask(other, keys), ranks, _mm512_set1_epi32(1))

FV_AVX512 size_t fv_copy_ascii_avx512(const void *source, int width, size_t count, uint8_t *out,
                                      int lower) {
    __m512i shift = _mm512_set1_epi8(lower ? 32 : 0);
    if (width != 1) return fv_copy_ascii_sse2(source, width, count, out, lower);
    for (size_t i = 0; i < count; i += 64) {
        uint64_t wanted = _bzhi_u64(~0ULL, (unsigned)(count - i < 64 ? count - i : 64));
        __m512i bytes = _mm512_maskz_loadu_epi8(wanted, (const uint8_t *)source + i);
        uint64_t others = _mm512_movepi8_mask(bytes);
        uint64_t capitals = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8('A')),
                                                   _mm512_set1_epi8(26));
        _mm512_storeu_si512(out + i, _mm512_mask_add_epi8(bytes, capitals, bytes, shift));
        if (others) return i + _tzcnt_u64(others);
    }
    return count;
}

FV_AVX512 void fv_classify_avx512(const uint8_t *text, const uint8_t *classes, size_t blocks,
                                  const fv_ascii_classes *ascii, uint64_t *bit7, uint64_t *bit6) {
    __m512i low = _mm512_loadu_si512(ascii->table), high = _mm512_loadu_si512(ascii->table + 64);
    for (size_t block = 0; block < blocks; block++, text += 64, classes += 64) {
        __m512i bytes = _mm512_loadu_si512(text);
        __m512i kinds = _mm512_permutex2var_epi8(low, bytes, high);
        kinds = _mm512_mask_loadu_epi8(kinds, _mm512_movepi8_mask(bytes), classes);
        bit7[block] = _mm512_movepi8_mask(kinds);
        bit6[block] = _mm512_test_epi8_mask(kinds, _mm512_set1_epi8(64));
    }
}

FV_AVX512 size_t fv_list_bits_avx512(const uint64_t *masks, size_t blocks, uint32_t *out) {
    __m512i places = _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                                      0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                      0x0f0e0d0c0b0a0908, 0x0706050403020100);
    size_t count = 0;
    for (size_t block = 0; block < blocks; block++) {
        __m512i base = _mm512_set1_epi32((int)(block * 64));
        __m512i set = _mm512_maskz_compress_epi8(masks[block], places);
        size_t found = _mm_popcnt_u64(masks[block]);
#define FV_WIDEN(quarter)                           \
    _mm512_storeu_si512(out + count + 16 * quarter, \
                        _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_extracti32x4_epi32(set, quarter))))
        FV_WIDEN(0);
        FV_WIDEN(1);
        if (found > 32) {
            FV_WIDEN(2);
            FV_WIDEN(3);
        }
        count += found;
    }
    return count;
}

FV_AVX512 void fv_rank_avx512(const int32_t *keys, size_t count, int32_t *ranks) {
    FV_RANK(__m512i, 16, _mm512_loadu_si512, _mm512_storeu_si512, _mm512_set1_epi32, FV_SMALLER512)
}
#endif

#ifdef FV_NEON
/* ---- NEON ---- */

#define FV_SMALLER_NEON(ranks, other, keys) \
    vsubq_s32(ranks, vreinterpretq_s32_u32(vcltq_s32(other, keys)))

static inline uint8x16_t fv_narrow_neon(const uint8_t *source, int width) {
    const uint16_t *halves = (const uint16_t *)source;
    const uint32_t *words = (const uint32_t *)source;
    uint16x8_t first, second;
    if (width == 1) return vld1q_u8(source);
    if (width == 2) {
        first = vld1q_u16(halves);
        second = vld1q_u16(halves + 8);
    } else {
        first = vcombine_u16(vqmovn_u32(vld1q_u32(words)), vqmovn_u32(vld1q_u32(words + 4)));
        second = vcombine_u16(vqmovn_u32(vld1q_u32(words + 8)), vqmovn_u32(vld1q_u32(words + 12)));
    }
    return vcombine_u8(vqmovn_u16(first), vqmovn_u16(second));
}

static inline size_t fv_copy_ascii_neon(const void *source, int width, size_t count, uint8_t *out,
                                        int lower) {
    uint8x16_t shift = vdupq_n_u8(lower ? 32 : 0);
    if (count < 16) return 0;
    for (size_t next = 0; next < count; next += 16) {
        size_t i = next < count - 16 ? next : count - 16;
        uint8x16_t bytes = fv_narrow_neon((const uint8_t *)source + i * width, width);
        uint8x16_t capitals = vcltq_u8(vsubq_u8(bytes, vdupq_n_u8('A')), vdupq_n_u8(26));
        if (vmaxvq_u8(bytes) > 127) return next;
        vst1q_u8(out + i, vorrq_u8(bytes, vandq_u8(capitals, shift)));
    }
    return count;
}

static inline uint64_t fv_gather_bit_neon(const uint8x16_t *kinds, uint8_t bit) {
    uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)), set[4], sums;
    for (int k = 0; k < 4; k++) set[k] = vandq_u8(vtstq_u8(kinds[k], vdupq_n_u8(bit)), places);
    sums = vpaddq_u8(vpaddq_u8(set[0], set[1]), vpaddq_u8(set[2], set[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static inline void fv_classify_neon(const uint8_t *text, const uint8_t *classes, size_t blocks,
                                    const fv_ascii_classes *ascii, uint64_t *bit7,
                                    uint64_t *bit6) {
    uint8x16x4_t low = vld1q_u8_x4(ascii->table), high = vld1q_u8_x4(ascii->table + 64);
    for (size_t block = 0; block < blocks; block++, text += 64, classes += 64) {
        uint8x16_t kinds[4];
        for (int k = 0; k < 4; k++) {
            uint8x16_t bytes = vld1q_u8(text + 16 * k);
            kinds[k] = vqtbx4q_u8(vld1q_u8(classes + 16 * k), low, bytes);
            kinds[k] = vqtbx4q_u8(kinds[k], high, vsubq_u8(bytes, vdupq_n_u8(64)));
        }
        bit7[block] = fv_gather_bit_neon(kinds, 128);
        bit6[block] = fv_gather_bit_neon(kinds, 64);
    }
}

#define FV_ROTATE_NEON(words, bits) vsriq_n_u32(vshlq_n_u32(words, bits), words, 32 - bits)
#define FV_MIX_NEON(words, bits) veorq_u32(words, vshrq_n_u32(words, bits))

static inline size_t fv_murmur_neon(const uint8_t *text, const uint32_t *spans, size_t count,
                                    uint32_t *hashes) {
    for (size_t i = 0; i + 4 <= count; i += 4, spans += 8) {
        uint32x4x2_t edges = vld2q_u32(spans);
        uint32x4_t lengths = vsubq_u32(edges.val[1], edges.val[0]);
        uint32x4_t state = vdupq_n_u32(0), left = lengths;
        do {
            uint32_t starts[4], rows[16];
            uint32x4x4_t words;
            vst1q_u32(starts, vsubq_u32(edges.val[1], left));
            for (int k = 0; k < 4; k++) memcpy(rows + 4 * k, text + starts[k], 16);
            words = vld4q_u32(rows);
            for (int k = 0; k < 4; k++) {
                uint32x4_t taken = vminq_u32(left, vdupq_n_u32(4)), block, whole;
                uint32x4_t past =
                    vshlq_u32(vdupq_n_u32(~0U), vreinterpretq_s32_u32(vshlq_n_u32(taken, 3)));
                block = vmulq_n_u32(vbicq_u32(words.val[k], past), 0xcc9e2d51);
                state = veorq_u32(state, vmulq_n_u32(FV_ROTATE_NEON(block, 15), 0x1b873593));
                whole = vmlaq_n_u32(vdupq_n_u32(0xe6546b64), FV_ROTATE_NEON(state, 13), 5);
                state = vbslq_u32(vtstq_u32(past, past), state, whole);
                left = vsubq_u32(left, taken);
            }
        } while (vmaxvq_u32(left));
        state = veorq_u32(state, lengths);
        state = vmulq_n_u32(FV_MIX_NEON(state, 16), 0x85ebca6b);
        state = vmulq_n_u32(FV_MIX_NEON(state, 13), 0xc2b2ae35);
        vst1q_u32(hashes + i, FV_MIX_NEON(state, 16));
    }
    return count - count % 4;
}

#define FV_BYTE_PLACES_NEON \
    vcombine_u8(vcreate_u8(0x0706050403020100), vcreate_u8(0x0f0e0d0c0b0a0908))

static inline size_t fv_fold_neon(const uint64_t *entries, const uint16_t *source, size_t count,
                                  uint8_t *text, uint8_t *classes, size_t *length,
                                  int *beyond_ascii) {
    uint8x16_t places = FV_BYTE_PLACES_NEON, seen = vdupq_n_u8(0);
    size_t i, end = *length;
    for (i = 0; i + 4 <= count; i += 4) {
        uint64_t found[4], plain = ~0ULL;
        uint8x16_t from = places;
        uint32x4x2_t halves;
        uint8_t used = 0;
        for (int k = 0; k < 4; k++) {
            uint8_t size = (uint8_t)((found[k] = fv_load_acquire64(entries + source[i + k])) >> 32);
            plain &= found[k];
            used += size;
            from = vaddq_u8(from,
                            vandq_u8(vcgeq_u8(places, vdupq_n_u8(used)), vdupq_n_u8(4 - size)));
        }
        if (!(plain >> 63)) break;
        halves = vuzpq_u32(vreinterpretq_u32_u64(vld1q_u64(found)),
                           vreinterpretq_u32_u64(vld1q_u64(found + 2)));
        seen = vorrq_u8(seen, vreinterpretq_u8_u32(halves.val[0]));
        vst1q_u8(text + end, vqtbl1q_u8(vreinterpretq_u8_u32(halves.val[0]), from));
        from = vorrq_u8(vandq_u8(from, vdupq_n_u8(12)), vdupq_n_u8(1));
        vst1q_u8(classes + end, vqtbl1q_u8(vreinterpretq_u8_u32(halves.val[1]), from));
        end += used;
    }
    *length = end;
    *beyond_ascii |= vmaxvq_u8(seen) > 127;
    return i;
}

static inline size_t fv_make_keys_neon(const uint8_t *text, const uint32_t *spans, size_t i,
                                       size_t count, const uint32_t *seeds, void *keys,
                                       uint32_t *hashes, uint32_t *longer) {
    uint8x16_t places = FV_BYTE_PLACES_NEON;
    size_t listed = 0;
    for (; i + 4 <= count; i += 4) {
        uint32x4_t words[4], halves[2], hash;
        uint64x2_t sums[2];
        for (int k = 0; k < 4; k++) {
            uint32_t start = spans[2 * (i + k)], length = spans[2 * (i + k) + 1] - start;
            uint8x16_t inside = vcltq_u8(places, vdupq_n_u8(length < 16 ? (uint8_t)length : 16));
            uint8x16_t key = vandq_u8(vaddq_u8(vld1q_u8(text + start), vdupq_n_u8(1)), inside);
            vst1q_u8((uint8_t *)keys + 16 * (i + k), key);
            words[k] = vaddq_u32(vreinterpretq_u32_u8(key), vld1q_u32(seeds));
            longer[listed] = (uint32_t)(i + k);
            listed += length > 16;
        }
        for (int k = 0; k < 2; k++) {
            uint32x4_t even = vuzp1q_u32(words[2 * k], words[2 * k + 1]);
            uint32x4_t odd = vuzp2q_u32(words[2 * k], words[2 * k + 1]);
            sums[k] = vpaddq_u64(vmull_u32(vget_low_u32(even), vget_low_u32(odd)),
                                 vmull_high_u32(even, odd));
            halves[k] = vreinterpretq_u32_u64(sums[k]);
        }
        hash = veorq_u32(vuzp1q_u32(halves[0], halves[1]), vuzp2q_u32(halves[0], halves[1]));
        hash = vmulq_n_u32(hash, FV_KEY_FACTOR);
        vst1q_u32(hashes + i, vorrq_u32(FV_MIX_NEON(hash, 16), vdupq_n_u32(0x80000000U)));
    }
    listed += fv_make_keys_scalar(text, spans, i, count, seeds, keys, hashes, longer + listed);
    return listed;
}

static inline void fv_rank_neon(const int32_t *keys, size_t count, int32_t *ranks) {
    FV_RANK(int32x4_t, 4, vld1q_s32, vst1q_s32, vdupq_n_s32, FV_SMALLER_NEON)
}
#endif

/* ---- Sparse times dense ---- */

/* Sums weights[i] times row rows[i] of a panel of FV_PANEL_WIDTH columns, for each i below `count`
 * in order. `rows` may be read as far as `readable`, to fetch rows before they are needed. The
 * paths differ only in how many columns a register holds, so they round alike. */
#define FV_PANEL_WIDTH 32
#define FV_ROWS_AHEAD 16
#define FV_SUM_ROWS(name, vector, lanes, load, store, broadcast, add, multiply)                   \
    void name(const float *panel, size_t stride, const int32_t *rows, const float *weights,       \
              size_t count, size_t readable, float *total) {                                      \
        vector sums[FV_PANEL_WIDTH / lanes];                                                      \
        for (int k = 0; k < FV_PANEL_WIDTH / lanes; k++) sums[k] = broadcast(0);                  \
        for (size_t i = 0; i < count; i++) {                                                      \
            const float *row = panel + rows[i] * stride;                                          \
            vector weight = broadcast(weights[i]);                                                \
            if (i + FV_ROWS_AHEAD < readable) {                                                   \
                fv_prefetch(panel + rows[i + FV_ROWS_AHEAD] * stride);                            \
                fv_prefetch(panel + rows[i + FV_ROWS_AHEAD] * stride + FV_PANEL_WIDTH / 2);       \
            }                                                                                     \
            for (int k = 0; k < FV_PANEL_WIDTH / lanes; k++)                                      \
                sums[k] = add(sums[k], multiply(weight, load(row + k * lanes)));                  \
        }                                                                                         \
        for (int k = 0; k < FV_PANEL_WIDTH / lanes; k++) store(total + k * lanes, sums[k]);       \
    }

#define FV_STORE(address, value) *(address) = (value)
#define FV_ADD(a, b) ((a) + (b))
#define FV_MULTIPLY(a, b) ((a) * (b))
static inline FV_SUM_ROWS(fv_sum_rows_scalar, float, 1, *, FV_STORE, (float), FV_ADD, FV_MULTIPLY)
#ifdef FV_X86
static inline FV_SUM_ROWS(fv_sum_rows_sse2, __m128, 4, _mm_loadu_ps, _mm_storeu_ps, _mm_set1_ps,
                          _mm_add_ps, _mm_mul_ps)
FV_AVX2 FV_SUM_ROWS(fv_sum_rows_avx2, __m256, 8, _mm256_loadu_ps, _mm256_storeu_ps, _mm256_set1_ps,
                    _mm256_add_ps, _mm256_mul_ps)
FV_AVX512 FV_SUM_ROWS(fv_sum_rows_avx512, __m512, 16, _mm512_loadu_ps, _mm512_storeu_ps,
                      _mm512_set1_ps, _mm512_add_ps, _mm512_mul_ps)
#elif defined(FV_NEON)
static inline FV_SUM_ROWS(fv_sum_rows_neon, float32x4_t, 4, vld1q_f32, vst1q_f32, vdupq_n_f32,
                          vaddq_f32, vmulq_f32)
#endif

/* ---- Sifting estimates ---- */

#define FV_SIFT_RUN 128

/* For each i under `count`, a multiple of FV_SIFT_RUN up to 65,536: adds to sums[i], for each of
 * `depth` columns, column[offset + i] * factor >> 8, and lists the totals that are above `cut` in
 * `out`, in order, as total << 16 | i. Totals wrap at 16 bits. It leaves `sums` zero, and says how
 * many it listed. */
static inline size_t fv_sift_scalar(int16_t *sums, size_t count, const int8_t *const *columns,
                                    const int16_t *factors, size_t depth, size_t offset,
                                    int16_t cut, uint32_t *out) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t total = (uint16_t)sums[i];
        for (size_t c = 0; c < depth; c++)
            total = (uint16_t)(total + (columns[c][offset + i] * factors[c] >> 8));
        sums[i] = 0;
        if ((int16_t)total > cut) out[listed++] = (uint32_t)total << 16 | (uint32_t)i;
    }
    return listed;
}

/* Eight vectors of totals stay in registers while the columns are added. `above` gives one bit for
 * each lane that is above the cut, `spacing` bits apart. The processor cannot follow hundreds of
 * columns by itself, so each is prefetched. */
#define FV_SIFT(name, type, lanes, spacing, load, store, splat, scaled, add, larger, above)       \
    size_t name(int16_t *sums, size_t count, const int8_t *const *columns,                        \
                const int16_t *factors, size_t depth, size_t offset, int16_t cut,                 \
                uint32_t *out) {                                                                  \
        size_t listed = 0;                                                                        \
        type cuts = splat(cut), zero = splat(0);                                                  \
        for (size_t run = 0; run < count; run += 8 * lanes) {                                     \
            int16_t *at = sums + run;                                                             \
            type t0 = load(at), t1 = load(at + lanes), t2 = load(at + 2 * lanes),                 \
                 t3 = load(at + 3 * lanes), t4 = load(at + 4 * lanes), t5 = load(at + 5 * lanes), \
                 t6 = load(at + 6 * lanes), t7 = load(at + 7 * lanes);                            \
            for (size_t c = 0; c < depth; c++) {                                                  \
                const int8_t *bytes = columns[c] + offset + run;                                  \
                type factor = splat(factors[c]);                                                  \
                for (int line = 0; line < 8 * lanes; line += 64) fv_prefetch(bytes + 256 + line); \
                t0 = add(t0, scaled(bytes, factor));                                              \
                t1 = add(t1, scaled(bytes + lanes, factor));                                      \
                t2 = add(t2, scaled(bytes + 2 * lanes, factor));                                  \
                t3 = add(t3, scaled(bytes + 3 * lanes, factor));                                  \
                t4 = add(t4, scaled(bytes + 4 * lanes, factor));                                  \
                t5 = add(t5, scaled(bytes + 5 * lanes, factor));                                  \
                t6 = add(t6, scaled(bytes + 6 * lanes, factor));                                  \
                t7 = add(t7, scaled(bytes + 7 * lanes, factor));                                  \
            }                                                                                     \
            type most = larger(larger(larger(t0, t1), larger(t2, t3)),                            \
                               larger(larger(t4, t5), larger(t6, t7)));                           \
            if (above(most, cuts)) {                                                              \
                store(at, t0), store(at + lanes, t1), store(at + 2 * lanes, t2);                  \
                store(at + 3 * lanes, t3), store(at + 4 * lanes, t4), store(at + 5 * lanes, t5);  \
                store(at + 6 * lanes, t6), store(at + 7 * lanes, t7);                             \
                for (size_t word = 0; word < 8 * lanes; word += 64 / spacing) {                   \
                    uint64_t bits = 0;                                                            \
                    for (size_t lane = 0; lane < 64 / spacing; lane += lanes)                     \
                        bits |= (uint64_t)above(load(at + word + lane), cuts) << lane * spacing;  \
                    for (; bits; bits &= bits - 1) {                                              \
                        size_t i = run + word + fv_lowest_bit(bits) / spacing;                    \
                        out[listed++] = (uint32_t)(uint16_t)sums[i] << 16 | (uint32_t)i;          \
                    }                                                                             \
                }                                                                                 \
            }                                                                                     \
            for (int i = 0; i < 8; i++) store(at + i * lanes, zero);                              \
        }                                                                                         \
        return listed;                                                                            \
    }

#ifdef FV_X86
#define FV_LOAD_128(at) _mm_loadu_si128((const __m128i *)(at))
#define FV_STORE_128(at, value) _mm_storeu_si128((__m128i *)(at), value)
#define FV_SCALED_128(at, factor) \
    _mm_mulhi_epi16(_mm_unpacklo_epi8(zero, _mm_loadl_epi64((const __m128i *)(at))), factor)
#define FV_ABOVE_128(a, b) _mm_movemask_epi8(_mm_packs_epi16(_mm_cmpgt_epi16(a, b), zero))
static inline FV_SIFT(fv_sift_sse2, __m128i, 8, 1, FV_LOAD_128, FV_STORE_128, _mm_set1_epi16,
                      FV_SCALED_128, _mm_add_epi16, _mm_max_epi16, FV_ABOVE_128)

FV_AVX2 __m256i fv_scaled_avx2(const int8_t *bytes, __m256i factor) {
    __m256i to_high_bytes = _mm256_setr_epi8(-1, 0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, -1, 6, -1, 7,
                                             -1, 8, -1, 9, -1, 10, -1, 11, -1, 12, -1, 13, -1, 14,
                                             -1, 15);
    __m256i twice = _mm256_broadcastsi128_si256(FV_LOAD_128(bytes));
    return _mm256_mulhi_epi16(_mm256_shuffle_epi8(twice, to_high_bytes), factor);
}
FV_AVX2 uint32_t fv_above_avx2(__m256i a, __m256i b) {
    __m256i above = _mm256_cmpgt_epi16(a, b);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(above), _mm256_extracti128_si256(above, 1)));
}
#define FV_LOAD_256(at) _mm256_loadu_si256((const __m256i *)(at))
#define FV_STORE_256(at, value) _mm256_storeu_si256((__m256i *)(at), value)
FV_AVX2 FV_SIFT(fv_sift_avx2, __m256i, 16, 1, FV_LOAD_256, FV_STORE_256, _mm256_set1_epi16,
                fv_scaled_avx2, _mm256_add_epi16, _mm256_max_epi16, fv_above_avx2)
#elif defined(FV_NEON)
#define FV_SCALED_NEON(at, factor) vqdmulhq_s16(vshll_n_s8(vld1_s8(at), 7), factor)
#define FV_ABOVE_NEON(a, b) \
    (vget_lane_u64(vreinterpret_u64_u8(vmovn_u16(vcgtq_s16(a, b))), 0) & 0x0101010101010101)
static inline FV_SIFT(fv_sift_neon, int16x8_t, 8, 8, vld1q_s16, vst1q_s16, vdupq_n_s16,
                      FV_SCALED_NEON, vaddq_s16, vmaxq_s16, FV_ABOVE_NEON)
#endif

/* ---- Emptying a sparse array ---- */

/* Group g is the eight `cells` from 8 g on. Lists the index and the value of each cell of these
 * `groups` that is not zero, leaves it zero, and says how many. It may write 8 places past them. */
static inline size_t fv_take_nonzero_scalar(uint32_t *cells, const uint32_t *groups, size_t count,
                                            uint32_t *indices, uint32_t *values) {
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t first = 8 * groups[i], group[8];
        memcpy(group, cells + first, sizeof group);
        memset(cells + first, 0, sizeof group);
        for (uint32_t k = 0; k < 8; k++) {
            indices[taken] = first + k;
            values[taken] = group[k];
            taken += group[k] != 0;
        }
    }
    return taken;
}

#ifdef FV_X86
/* With no instruction to move lanes by a table, values are moved one by one, and the last four
 * only where there are that many. */
static inline size_t fv_take_nonzero_sse2(uint32_t *cells, const uint32_t *groups, size_t count,
                                          uint32_t *indices, uint32_t *values) {
    const uint64_t bit_counts = 0x4332322132212110; /* Of each nibble. */
    __m128i zero = _mm_setzero_si128();
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t first = 8 * groups[i], *group = cells + first;
        __m128i empty = _mm_packs_epi32(_mm_cmpeq_epi32(FV_LOAD128(group), zero),
                                        _mm_cmpeq_epi32(FV_LOAD128(group + 4), zero));
        uint32_t mask = 255 ^ _mm_movemask_epi8(_mm_packs_epi16(empty, zero));
        size_t found = (bit_counts >> 4 * (mask & 15) & 15) + (bit_counts >> 4 * (mask >> 4) & 15);
        const uint8_t *places = (const uint8_t *)(fv_places + mask);
        __m128i wide = _mm_unpacklo_epi8(_mm_loadl_epi64((const __m128i *)places), zero);
        __m128i base = _mm_set1_epi32((int)first);
        FV_STORE128(indices + taken, _mm_add_epi32(_mm_unpacklo_epi16(wide, zero), base));
        for (int k = 0; k < 4; k++) values[taken + k] = group[places[k]];
        if (found > 4) {
            FV_STORE128(indices + taken + 4, _mm_add_epi32(_mm_unpackhi_epi16(wide, zero), base));
            for (int k = 4; k < 8; k++) values[taken + k] = group[places[k]];
        }
        memset(group, 0, 32);
        taken += found;
    }
    return taken;
}

FV_AVX2 size_t fv_take_nonzero_avx2(uint32_t *cells, const uint32_t *groups, size_t count,
                                    uint32_t *indices, uint32_t *values) {
    __m256i zero = _mm256_setzero_si256();
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t first = 8 * groups[i];
        __m256i group = FV_LOAD256(cells + first);
        uint32_t mask = 255 ^ FV_SIGNS256(_mm256_cmpeq_epi32(group, zero));
        __m256i places = fv_places_avx2(mask);
        FV_STORE256(cells + first, zero);
        FV_STORE256(indices + taken, _mm256_add_epi32(places, _mm256_set1_epi32((int)first)));
        FV_STORE256(values + taken, _mm256_permutevar8x32_epi32(group, places));
        taken += _mm_popcnt_u32(mask);
    }
    return taken;
}
#elif defined(FV_NEON)
static inline size_t fv_take_nonzero_neon(uint32_t *cells, const uint32_t *groups, size_t count,
                                          uint32_t *indices, uint32_t *values) {
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t first = 8 * groups[i];
        uint32x4_t low = vld1q_u32(cells + first), high = vld1q_u32(cells + first + 4);
        uint8x16x2_t group = {{vreinterpretq_u8_u32(low), vreinterpretq_u8_u32(high)}};
        uint8x8_t set = vmovn_u16(
            vcombine_u16(vmovn_u32(vtstq_u32(low, low)), vmovn_u32(vtstq_u32(high, high))));
        uint8_t mask = vaddv_u8(vand_u8(set, vcreate_u8(0x8040201008040201)));
        uint16x8_t places = vmovl_u8(vcreate_u8(fv_places[mask]));
        memset(cells + first, 0, 32);
        for (int k = 0; k < 2; k++) {
            uint32x4_t half = vmovl_u16(k ? vget_high_u16(places) : vget_low_u16(places));
            uint32x4_t bytes = vmlaq_n_u32(vdupq_n_u32(0x03020100), half, 0x04040404);
            vst1q_u32(indices + taken + 4 * k, vaddq_u32(half, vdupq_n_u32(first)));
            vst1q_u32(values + taken + 4 * k,
                      vreinterpretq_u32_u8(vqtbl2q_u8(group, vreinterpretq_u8_u32(bytes))));
        }
        taken += vaddv_u8(vshr_n_u8(set, 7));
    }
    return taken;
}
#endif

/* ---- The choice at run time ---- */

typedef struct {
    const char *name;
    size_t (*copy_ascii)(const void *, int, size_t, uint8_t *, int);
    void (*classify)(const uint8_t *, const uint8_t *, size_t, const fv_ascii_classes *,
                     uint64_t *, uint64_t *);
    size_t (*list_bits)(const uint64_t *, size_t, uint32_t *);
    void (*rank)(const int32_t *, size_t, int32_t *);
    size_t (*murmur)(const uint8_t *, const uint32_t *, size_t, uint32_t *);
    int rank_limit; /* Past this many keys, a radix sort is quicker than ranking. */
    void (*sum_rows)(const float *, size_t, const int32_t *, const float *, size_t, size_t,
                     float *);
    size_t (*sift)(int16_t *, size_t, const int8_t *const *, const int16_t *, size_t, size_t,
                   int16_t, uint32_t *);
    size_t (*make_keys)(const uint8_t *, const uint32_t *, size_t, size_t, const uint32_t *, void *,
                        uint32_t *, uint32_t *);
    size_t (*match_keys)(const void *, uint32_t, uint32_t, const void *, size_t, size_t, uint32_t *,
                         uint32_t *);
    size_t (*take_nonzero)(uint32_t *, const uint32_t *, size_t, uint32_t *, uint32_t *);
    size_t (*fold)(const uint64_t *, const uint16_t *, size_t, uint8_t *, uint8_t *, size_t *,
                   int *);
} fv_path;

#ifdef FV_X86
#ifdef _MSC_VER
#define fv_cpuid(leaf, words) __cpuidex((int *)(words), leaf, 0)
#define fv_saved_registers() _xgetbv(0)
#else
#include <cpuid.h>
#define fv_cpuid(leaf, words) __cpuid_count(leaf, 0, words[0], words[1], words[2], words[3])
static inline uint32_t fv_saved_registers(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

/* How many of AVX2 and AVX-512 can run. The system must save their registers too. */
static inline int fv_wider_paths(void) {
    uint32_t leaves[4], basic[4], more[4];
    fv_cpuid(0, leaves);
    fv_cpuid(1, basic);
    if (leaves[0] < 7 || !(basic[2] >> 27 & 1) || (fv_saved_registers() & 6) != 6) return 0;
    fv_cpuid(7, more);
    if (!(more[1] >> 5 & more[1] >> 3 & 1)) return 0; /* AVX2, BMI1 */
    /* BMI2; AVX-512 F, BW, VBMI, VBMI2 */
    return 1 + ((fv_saved_registers() & 0xe0) == 0xe0 &&
                more[1] >> 8 & more[1] >> 16 & more[1] >> 30 & more[2] >> 1 & more[2] >> 6 & 1);
}
#endif

/* The paths that this processor can run, slowest first. */
static inline const fv_path *fv_paths(int *count) {
    static const fv_path paths[] = {
        {"scalar", fv_copy_ascii_scalar, fv_classify_scalar, fv_list_bits_scalar, fv_rank_scalar,
         fv_murmur_none, 32, fv_sum_rows_scalar, fv_sift_scalar, fv_make_keys_scalar,
         fv_match_keys_scalar, fv_take_nonzero_scalar, fv_fold_none},
#ifdef FV_X86
        {"sse2", fv_copy_ascii_sse2, fv_classify_sse2, fv_list_bits_scalar, fv_rank_sse2,
         fv_murmur_none, 64, fv_sum_rows_sse2, fv_sift_sse2, fv_make_keys_scalar,
         fv_match_keys_scalar, fv_take_nonzero_sse2, fv_fold_none},
        {"avx2", fv_copy_ascii_avx2, fv_classify_avx2, fv_list_bits_avx2, fv_rank_avx2,
         fv_murmur_avx2, 160, fv_sum_rows_avx2, fv_sift_avx2, fv_make_keys_avx2,
         fv_match_keys_avx2, fv_take_nonzero_avx2, fv_fold_avx2},
        {"avx512", fv_copy_ascii_avx512, fv_classify_avx512, fv_list_bits_avx512, fv_rank_avx512,
         fv_murmur_avx2, 256, fv_sum_rows_avx512, fv_sift_avx2, fv_make_keys_avx2,
         fv_match_keys_avx2, fv_take_nonzero_avx2, fv_fold_avx2},
#elif defined(FV_NEON)
        {"neon", fv_copy_ascii_neon, fv_classify_neon, fv_list_bits_scalar, fv_rank_neon,
         fv_murmur_neon, 64, fv_sum_rows_neon, fv_sift_neon, fv_make_keys_neon,
         fv_match_keys_scalar, fv_take_nonzero_neon, fv_fold_neon},
#endif
    };
#ifdef FV_X86
    *count = 2 + fv_wider_paths();
#else
    *count = (int)(sizeof paths / sizeof *paths);
#endif
    return paths;
}

#endif
