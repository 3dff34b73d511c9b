/* Holds each vector path of simd.h to the scalar one, on random input. It needs no Python, so that
 * an emulator can run it for another processor: see .ci/neon. */
#include <stdio.h>
#include <stdlib.h>

#include "simd.h"

enum { ROUNDS = 3000, MOST = 256, SPARE = 64, BLOCKS = MOST / 64 };

static const fv_path *scalar, *vector;

static uint32_t random32(void) {
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

static void randomize(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = (uint8_t)random32();
}

static int copy_ascii_agrees(void) {
    uint8_t narrow[MOST], expected[MOST + SPARE], found[MOST + SPARE];
    uint16_t halves[MOST];
    uint32_t words[MOST];
    const void *sources[] = {NULL, narrow, halves, NULL, words};
    int width = 1 << random32() % 3, lower = random32() % 2;
    size_t count = random32() % MOST, ascii, copied;
    for (size_t i = 0; i < count; i++) {
        words[i] = random32() % 128 | (random32() % 200 ? 0 : 128U << random32() % 14);
        halves[i] = (uint16_t)words[i];
        narrow[i] = (uint8_t)words[i];
    }
    ascii = scalar->copy_ascii(sources[width], width, count, expected, lower);
    copied = vector->copy_ascii(sources[width], width, count, found, lower);
    return copied <= ascii && ascii - copied < 16 && !memcmp(expected, found, copied);
}

static int classify_agrees(void) {
    uint8_t text[MOST], classes[MOST], previous = 0;
    uint64_t expected[2][BLOCKS], found[2][BLOCKS];
    fv_ascii_classes ascii = {.steps = 0};
    randomize(text, sizeof text);
    randomize(classes, sizeof classes);
    randomize(ascii.table, sizeof ascii.table);
    for (int code = 0; code < 128; previous = ascii.table[code++] & 0xc0) {
        ascii.after[ascii.steps] = (int8_t)(code - 1);
        ascii.change[ascii.steps] = (ascii.table[code] & 0xc0) ^ previous;
        ascii.steps += ascii.change[ascii.steps] != 0;
    }
    scalar->classify(text, classes, BLOCKS, &ascii, expected[0], expected[1]);
    vector->classify(text, classes, BLOCKS, &ascii, found[0], found[1]);
    return !memcmp(expected, found, sizeof found);
}

static int list_bits_agrees(void) {
    uint64_t masks[BLOCKS];
    uint32_t expected[MOST + SPARE], found[MOST + SPARE];
    randomize(masks, sizeof masks);
    for (int i = 0; i < BLOCKS; i++) masks[i] >>= random32() % 64;
    size_t count = scalar->list_bits(masks, BLOCKS, expected);
    return vector->list_bits(masks, BLOCKS, found) == count && !memcmp(expected, found, 4 * count);
}

static int rank_agrees(void) {
    int32_t keys[MOST + SPARE], expected[MOST + SPARE], found[MOST + SPARE];
    size_t count = random32() % (vector->rank_limit + 1);
    for (int i = 0; i < MOST + SPARE; i++) keys[i] = random32() >> (1 + random32() % 31);
    scalar->rank(keys, count, expected);
    vector->rank(keys, count, found);
    return !memcmp(expected, found, 4 * count);
}

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

static uint32_t murmur3(const uint8_t *text, uint32_t length) {
    uint32_t state = 0;
    for (uint32_t i = 0; i < length; i += 4) {
        uint32_t block = 0;
        memcpy(&block, text + i, length - i < 4 ? length - i : 4);
        state ^= rotate(block * 0xcc9e2d51, 15) * 0x1b873593;
        if (length - i >= 4) state = rotate(state, 13) * 5 + 0xe6546b64;
    }
    state ^= length;
    state = (state ^ state >> 16) * 0x85ebca6b;
    state = (state ^ state >> 13) * 0xc2b2ae35;
    return state ^ state >> 16;
}

static int murmur_agrees(void) {
    uint8_t text[2 * MOST];
    uint32_t spans[MOST][2], hashes[MOST];
    size_t count = random32() % 40, hashed;
    randomize(text, sizeof text);
    for (size_t i = 0; i < count; i++) {
        spans[i][0] = random32() % MOST;
        spans[i][1] = spans[i][0] + random32() % (random32() % 4 ? 18 : 70);
    }
    hashed = vector->murmur(text, spans[0], count, hashes);
    for (size_t i = 0; i < hashed; i++)
        if (hashes[i] != murmur3(text + spans[i][0], spans[i][1] - spans[i][0])) return 0;
    return hashed <= count;
}

static int fold_agrees(void) {
    uint64_t entries[64];
    uint16_t source[40];
    uint8_t text[2][MOST], classes[2][MOST];
    size_t count = random32() % 40, start = random32() % 9, lengths[2] = {start, start}, folded;
    int beyond[2] = {0, 0};
    for (int i = 0; i < 64; i++) {
        uint64_t size = random32() % 5, word = random32() & (i ? 0x7f7f7f7f : ~0U);
        entries[i] = (word & ((1ULL << 8 * size) - 1)) | size << 32 | (uint64_t)random32() << 41 >> 1;
        entries[i] |= (uint64_t)(i != 1) << 63;
    }
    for (int i = 0; i < 40; i++) source[i] = random32() % 64;
    folded = vector->fold(entries, source, count, text[1], classes[1], lengths + 1, beyond + 1);
    for (size_t i = 0; i < folded; i++) {
        uint64_t entry = entries[source[i]];
        if (!(entry >> 63)) return 0;
        memcpy(text[0] + lengths[0], &entry, 4);
        memset(classes[0] + lengths[0], (uint8_t)(entry >> 40), 4);
        lengths[0] += (uint8_t)(entry >> 32);
        beyond[0] |= (entry & 0x80808080) != 0;
    }
    return folded <= count && lengths[0] == lengths[1] && beyond[0] == beyond[1] &&
           !memcmp(text[0] + start, text[1] + start, lengths[0] - start) &&
           !memcmp(classes[0] + start, classes[1] + start, lengths[0] - start);
}

static int make_keys_agrees(void) {
    uint8_t text[2 * MOST];
    uint32_t spans[MOST][2] = {{0}}, seeds[4], hashes[2][MOST], longer[2][MOST + SPARE];
    fv_key keys[2][MOST];
    size_t count = random32() % 40, listed;
    for (size_t i = 0; i < sizeof text; i++) text[i] = (uint8_t)(random32() % 255);
    randomize(seeds, sizeof seeds);
    for (size_t i = 0; i < count; i++) { /* Some end before they start, as gaps do. */
        spans[i][0] = random32() % MOST;
        spans[i][1] = spans[i][0] + random32() % (random32() % 4 ? 20 : 600) - 2;
    }
    listed = scalar->make_keys(text, spans[0], 0, count, seeds, keys[0], hashes[0], longer[0]);
    return listed ==
               vector->make_keys(text, spans[0], 0, count, seeds, keys[1], hashes[1], longer[1]) &&
           !memcmp(keys[0], keys[1], 16 * count) && !memcmp(hashes[0], hashes[1], 4 * count) &&
           !memcmp(longer[0], longer[1], 4 * listed);
}

static int match_keys_agrees(void) {
    fv_key stored[16], keys[MOST] = {{0}};
    uint32_t ids[2][MOST], wrong[2][MOST + SPARE], empty = 0U - random32() % 2;
    size_t count = random32() % 40, listed;
    randomize(stored, sizeof stored);
    for (size_t i = 0; i < count; i++) {
        ids[0][i] = ids[1][i] = random32() % 4 ? random32() : 0;
        keys[i] = stored[ids[0][i] % 16];
        ((uint8_t *)(keys + i))[random32() % 16] ^= (uint8_t)(1 << random32() % 16);
    }
    listed = scalar->match_keys(stored, 15, empty, keys, 0, count, ids[0], wrong[0]);
    return listed == vector->match_keys(stored, 15, empty, keys, 0, count, ids[1], wrong[1]) &&
           !memcmp(ids[0], ids[1], 4 * count) && !memcmp(wrong[0], wrong[1], 4 * listed);
}

static int sum_rows_agrees(void) {
    enum { ROWS = 40, STRIDE = FV_PANEL_WIDTH + 3 };
    float panel[ROWS * STRIDE], weights[ROWS], expected[FV_PANEL_WIDTH], found[FV_PANEL_WIDTH];
    int32_t rows[ROWS];
    size_t count = random32() % ROWS;
    for (int i = 0; i < ROWS * STRIDE; i++) panel[i] = (int32_t)random32() / 1e9f;
    for (int i = 0; i < ROWS; i++) {
        rows[i] = random32() % ROWS;
        weights[i] = random32() / 1e9f;
    }
    scalar->sum_rows(panel, STRIDE, rows, weights, count, ROWS, expected);
    vector->sum_rows(panel, STRIDE, rows, weights, count, ROWS, found);
    return !memcmp(expected, found, sizeof found);
}

static int sift_agrees(void) {
    enum { COUNT = 3 * FV_SIFT_RUN, DEPTH = 5 };
    int8_t bytes[DEPTH][COUNT + 9];
    const int8_t *columns[DEPTH] = {bytes[3], bytes[1], bytes[0], bytes[4], bytes[2]};
    int16_t sums[2][COUNT], factors[DEPTH];
    int16_t cut = (int16_t)(random32() % 2 ? random32() : 32767 - random32() % 600);
    uint32_t out[2][COUNT];
    size_t count = random32() % 4 * FV_SIFT_RUN, depth = random32() % (DEPTH + 1);
    size_t offset = random32() % 10, listed;
    randomize((uint8_t *)bytes, sizeof bytes);
    randomize((uint8_t *)factors, sizeof factors);
    randomize((uint8_t *)sums[0], sizeof sums[0]);
    memcpy(sums[1], sums[0], sizeof sums[0]);
    listed = scalar->sift(sums[0], count, columns, factors, depth, offset, cut, out[0]);
    return listed == vector->sift(sums[1], count, columns, factors, depth, offset, cut, out[1]) &&
           !memcmp(out[0], out[1], 4 * listed) && !memcmp(sums[0], sums[1], sizeof sums[0]);
}

static int take_nonzero_agrees(void) {
    uint32_t cells[2][MOST], groups[MOST / 8], indices[2][MOST + 8], values[2][MOST + 8];
    size_t count = 0, taken;
    for (uint32_t i = 0; i < MOST; i++) {
        cells[0][i] = cells[1][i] = random32() % 2 ? 0 : random32() << random32() % 32;
        if (i % 8 == 0 && random32() % 2) groups[count++] = i / 8;
    }
    taken = scalar->take_nonzero(cells[0], groups, count, indices[0], values[0]);
    return taken == vector->take_nonzero(cells[1], groups, count, indices[1], values[1]) &&
           !memcmp(indices[0], indices[1], 4 * taken) && !memcmp(values[0], values[1], 4 * taken) &&
           !memcmp(cells[0], cells[1], sizeof cells[0]);
}

#define CHECK(agrees)                                                           \
    for (int round = 0; round < ROUNDS; round++)                                \
        if (!agrees()) {                                                        \
            printf("%s: %s fails in round %d\n", vector->name, #agrees, round); \
            return EXIT_FAILURE;                                                \
        }

int main(void) {
    int count;
    scalar = fv_paths(&count);
    for (vector = scalar + 1; vector < scalar + count; vector++) {
        CHECK(copy_ascii_agrees)
        CHECK(classify_agrees)
        CHECK(list_bits_agrees)
        CHECK(rank_agrees)
        CHECK(murmur_agrees)
        CHECK(fold_agrees)
        CHECK(make_keys_agrees)
        CHECK(match_keys_agrees)
        CHECK(sum_rows_agrees)
        CHECK(sift_agrees)
        CHECK(take_nonzero_agrees)
        printf("%s agrees with %s\n", vector->name, scalar->name);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
