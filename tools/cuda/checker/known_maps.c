#include "cuda/checker/known_maps.h"

#include <pthread.h>
#include <string.h>

/* The oldest is forgotten for each that is added past these. */
enum { MOST_MAPS = 1 << 16, BUCKET_BITS = 14, WORDS = SMF_TENSOR_MAP_BYTES / sizeof(uint64_t) };

struct known_map {
    uint64_t words[WORDS];
    struct smf_tensor_arguments arguments;
    uint64_t older; /* the number of the one before it in its bucket */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct known_map *maps; /* by number, modulo their count; numbers start at 1 */
static uint64_t newest_in_bucket[1 << BUCKET_BITS];
static _Atomic uint64_t newest;

static uint64_t *bucket_of(const uint64_t words[WORDS]) {
    return &newest_in_bucket[words[0] * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

static unsigned count_different_bits(const uint64_t a[WORDS], const uint64_t b[WORDS]) {
    unsigned count = 0;
    for (size_t i = 0; i < WORDS && count < 2; i++)
        count += (unsigned)__builtin_popcountll(a[i] ^ b[i]);
    return count;
}

/* CUTLASS and Triton clear one bit of a map once it is encoded, to avoid a fault of some drivers.
 * So a map that differs from a single known one in one bit, past its first word, is that one. */
static struct known_map *find(const uint64_t words[WORDS], bool must_be_equal) {
    struct known_map *close = NULL;
    size_t close_count = 0;
    for (uint64_t number = *bucket_of(words); number && newest - number < MOST_MAPS;) {
        struct known_map *map = &maps[number % MOST_MAPS];
        unsigned distance = count_different_bits(map->words, words);
        if (!distance)
            return map;
        if (distance == 1 && map->words[0] == words[0]) {
            close = map;
            close_count++;
        }
        number = map->older;
    }
    return close_count == 1 && !must_be_equal ? close : NULL;
}

void known_maps_add(const void *map, struct smf_tensor_arguments arguments) {
    struct known_map added = {.arguments = arguments};
    memcpy(added.words, map, sizeof added.words);
    pthread_mutex_lock(&mutex);
    maps = maps ? maps : smemfix_allocate(MOST_MAPS, sizeof *maps);
    struct known_map *same = find(added.words, true);
    if (same) {
        same->arguments = arguments;
    } else {
        added.older = *bucket_of(added.words);
        *bucket_of(added.words) = ++newest;
        maps[newest % MOST_MAPS] = added;
    }
    pthread_mutex_unlock(&mutex);
}

bool known_maps_find(void *unused, const uint8_t *bytes, struct smf_tensor_arguments *arguments) {
    (void)unused;
    uint64_t words[WORDS];
    memcpy(words, bytes, sizeof words);
    pthread_mutex_lock(&mutex);
    const struct known_map *map = find(words, false);
    if (map)
        *arguments = map->arguments;
    pthread_mutex_unlock(&mutex);
    return map;
}

bool known_maps_exist(void) {
    return newest;
}
