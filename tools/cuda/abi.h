/* The numbers and structs of CUDA's documented interface that the stand-ins use, so that smemfix
 * builds with no toolkit. Each enum has NVIDIA's order, which range checks rely on.
 * test/run/Inputs/abi.c holds them to NVIDIA's headers. */
#ifndef SMF_CUDA_ABI_H
#define SMF_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { STAND_IN_VERSION = 13000 };

/* The runtime and the driver number their errors alike. */
typedef enum status {
    SUCCESS = 0,
    BAD_VALUE = 1,
    NO_MEMORY = 2,
    NOT_INITIALIZED = 3,
    BAD_CONFIGURATION = 9,
    BAD_PITCH = 12,
    BAD_SYMBOL = 13,
    BAD_DIRECTION = 21,
    DEVICE_UNAVAILABLE = 46,
    NO_CONFIGURATION = 52,
    BAD_FUNCTION = 98,
    NO_DEVICE = 100,
    BAD_DEVICE = 101,
    BAD_IMAGE = 200,
    BAD_CONTEXT = 201,
    NO_CODE_FOR_DEVICE = 209,
    UNSUPPORTED_LIMIT = 215,
    NO_PEER_ACCESS = 217,
    BAD_PTX = 218,
    NO_FILE = 301,
    BAD_HANDLE = 400,
    BAD_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_TIMEOUT = 702,
    ASSERTION_FAILED = 710,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    ILLEGAL_INSTRUCTION = 715,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
    GRID_NOT_RESIDENT = 720,
    NOT_PERMITTED = 800,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_MERGE = 902,
    CAPTURE_UNMATCHED = 903,
    CAPTURE_UNJOINED = 904,
    CAPTURE_IMPLICIT = 906,
    CAPTURED_EVENT = 907,
    CAPTURE_WRONG_THREAD = 908,
    UPDATE_FAILED = 910,
    BAD_CLUSTER = 912,
} status;

/* Handles. A library is a module, a kernel a function, and an executable graph a graph. */
struct context;
struct event;
struct function;
struct graph;
struct module;
struct node;
struct pool;
struct stream;

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define LEGACY_STREAM ((struct stream *)1)
#define PER_THREAD_STREAM ((struct stream *)2)

static inline void *pointer_to(uint64_t address) {
    return (void *)(uintptr_t)address;
}
/* NOLINTEND(performance-no-int-to-ptr) */

enum { STREAM_NON_BLOCKING = 1 };
enum { EVENT_UNTIMED = 2, EVENT_EXTERNAL = 1 };
enum { CONTEXT_MAPS_HOST = 8 };
enum { HOST_MAPPED = 2, HOST_READ_ONLY = 8 };
enum { LOOKUP_PER_THREAD = 2 };
enum { LAST_CACHE_CONFIG = 3, LAST_BANK_CONFIG = 2, FOUR_BYTE_BANKS = 1 };
enum { EDGE_DATA_BYTES = 8 };
enum capture_mode { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED };
enum capture_state { CAPTURE_NONE, CAPTURE_ACTIVE, CAPTURE_BROKEN };

enum device_attribute {
    DEVICE_BLOCK_THREADS = 1,
    DEVICE_BLOCK_X = 2,
    DEVICE_BLOCK_Y = 3,
    DEVICE_BLOCK_Z = 4,
    DEVICE_GRID_X = 5,
    DEVICE_GRID_Y = 6,
    DEVICE_GRID_Z = 7,
    DEVICE_BLOCK_SHARED = 8,
    DEVICE_CONSTANT_BYTES = 9,
    DEVICE_WARP_SIZE = 10,
    DEVICE_PITCH = 11,
    DEVICE_BLOCK_REGISTERS = 12,
    DEVICE_CLOCK = 13,
    DEVICE_TEXTURE_ALIGNMENT = 14,
    DEVICE_OVERLAPS_COPIES = 15,
    DEVICE_SMS = 16,
    DEVICE_MAPS_HOST = 19,
    DEVICE_SURFACE_ALIGNMENT = 30,
    DEVICE_MEMORY_CLOCK = 36,
    DEVICE_BUS_WIDTH = 37,
    DEVICE_L2_BYTES = 38,
    DEVICE_SM_THREADS = 39,
    DEVICE_COPY_ENGINES = 40,
    DEVICE_UNIFIED_ADDRESSES = 41,
    DEVICE_PITCH_ALIGNMENT = 51,
    DEVICE_MAJOR = 75,
    DEVICE_MINOR = 76,
    DEVICE_STREAM_PRIORITIES = 78,
    DEVICE_GLOBAL_L1 = 79,
    DEVICE_LOCAL_L1 = 80,
    DEVICE_SM_SHARED = 81,
    DEVICE_SM_REGISTERS = 82,
    DEVICE_MANAGED = 83,
    DEVICE_DOUBLE_RATIO = 87,
    DEVICE_REACHES_PAGEABLE = 88,
    DEVICE_CONCURRENT_MANAGED = 89,
    DEVICE_PREEMPTS = 90,
    DEVICE_USES_HOST_POINTERS = 91,
    DEVICE_COOPERATIVE = 95,
    DEVICE_OPT_IN_SHARED = 97,
    DEVICE_REGISTERS_HOST = 99,
    DEVICE_SM_BLOCKS = 106,
    DEVICE_PERSISTING_L2 = 108,
    DEVICE_POLICY_WINDOW = 109,
    DEVICE_RESERVED_SHARED = 111,
    DEVICE_REGISTERS_READ_ONLY = 113,
    DEVICE_POOLS = 115,
    DEVICE_CLUSTERS = 120,
    DEVICE_SYNC_DOMAINS = 126,
    DEVICE_TENSOR_MAPS = 127,
    DEVICE_NUMA_NODE = 131,
    DEVICE_ATTRIBUTE_COUNT = 148,
};

struct context_parameters {
    const void *affinities;
    int affinity_count;
    const void *graphics;
};

enum limit {
    LIMIT_STACK,
    LIMIT_PRINTF,
    LIMIT_HEAP,
    LIMIT_SYNC_DEPTH,
    LIMIT_PENDING_LAUNCHES,
    LIMIT_L2_FETCH,
    LIMIT_PERSISTING_L2,
    LIMIT_COUNT,
};

enum function_attribute {
    FUNCTION_BLOCK_THREADS,
    FUNCTION_STATIC_BYTES,
    FUNCTION_CONSTANT_BYTES,
    FUNCTION_LOCAL_BYTES,
    FUNCTION_REGISTERS,
    FUNCTION_PTX_ARCH,
    FUNCTION_BINARY_ARCH,
    FUNCTION_CACHE_MODE,
    FUNCTION_DYNAMIC_BYTES,
    FUNCTION_CARVEOUT,
    FUNCTION_NEEDS_CLUSTER,
    FUNCTION_CLUSTER_X,
    FUNCTION_CLUSTER_Y,
    FUNCTION_CLUSTER_Z,
    FUNCTION_LARGE_CLUSTERS,
    FUNCTION_CLUSTER_POLICY,
    FUNCTION_ATTRIBUTE_COUNT,
};

enum pointer_attribute {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE = 2,
    POINTER_ON_DEVICE = 3,
    POINTER_ON_HOST = 4,
    POINTER_SYNCHRONOUS = 6,
    POINTER_BUFFER_ID = 7,
    POINTER_IS_MANAGED = 8,
    POINTER_DEVICE = 9,
    POINTER_HAS_IPC = 10,
    POINTER_START = 11,
    POINTER_SIZE = 12,
    POINTER_IS_MAPPED = 13,
    POINTER_HAS_RDMA = 15,
    POINTER_POOL = 17,
};

enum pool_attribute {
    POOL_FIRST_POLICY = 1,
    POOL_THRESHOLD = 4,
    POOL_RESERVED = 5,
    POOL_MOST_RESERVED = 6,
    POOL_USED = 7,
    POOL_MOST_USED = 8,
};

enum memory_type { MEMORY_HOST = 1, MEMORY_DEVICE = 2, MEMORY_ARRAY = 3, MEMORY_UNIFIED = 4 };

struct location {
    enum { ON_DEVICE = 1, ON_HOST = 2 } type;
    int id;
};

struct pool_properties {
    int type, handle_types;
    struct location location;
};

struct side_2d {
    size_t x, y;
    enum memory_type type;
    const void *host;
    uint64_t device;
    void *array;
    size_t pitch;
};

struct copy_2d {
    struct side_2d from, to;
    size_t width, height;
};

struct side_3d {
    size_t x, y, z, level;
    enum memory_type type;
    const void *host;
    uint64_t device;
    void *array, *reserved;
    size_t pitch, height;
};

struct copy_3d {
    struct side_3d from, to;
    size_t width, height, depth;
};

/* Also the parameters of a memset node. */
struct fill {
    uint64_t address;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
};

struct dimensions {
    unsigned x, y, z;
};

enum launch_attribute_id {
    LAUNCH_COOPERATIVE = 2,
    LAUNCH_CLUSTER = 4,
    LAUNCH_PROGRAMMATIC_EVENT = 7,
    LAUNCH_PRIORITY = 8,
    LAUNCH_COMPLETION_EVENT = 12,
    LAUNCH_DEVICE_UPDATABLE = 13,
    LAUNCH_ATTRIBUTE_COUNT = 17,
};

union launch_value {
    char bytes[64];
    int number;
    struct dimensions cluster;
    struct event *event;
};

struct launch_attribute {
    enum launch_attribute_id id;
    union launch_value value;
};

struct launch_config {
    struct dimensions grid, block;
    unsigned dynamic_bytes;
    struct stream *stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

/* The keys of a launch's `extra` list. */
enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_SIZE };

enum node_type {
    NODE_KERNEL = 0,
    NODE_COPY = 1,
    NODE_FILL = 2,
    NODE_HOST = 3,
    NODE_GRAPH = 4,
    NODE_EMPTY = 5,
    NODE_RECORD = 7,
    NODE_FREE = 11,
    NODE_CONDITIONAL = 13,
};

/* The runtime's struct ends before `kernel`. */
struct kernel_node {
    struct function *function;
    struct dimensions grid, block;
    unsigned dynamic_bytes;
    void **arguments, **extra;
    struct function *kernel;
    struct context *context;
};

struct host_node {
    void (*call)(void *data);
    void *data;
};

struct instantiation {
    uint64_t flags;
    struct stream *upload_stream;
    struct node *node;
    int has_failed;
};

struct update_result {
    enum { UPDATE_DONE = 0, UPDATE_OTHER_SHAPE = 2, UPDATE_OTHER_TYPE = 3 } result;
    struct node *node, *from;
};

typedef void stream_callback(struct stream *stream, status outcome, void *data);

enum jit_option {
    JIT_WALL_TIME = 2,
    JIT_INFO_LOG = 3,
    JIT_INFO_LOG_SIZE = 4,
    JIT_ERROR_LOG = 5,
    JIT_ERROR_LOG_SIZE = 6,
    JIT_SYMBOL_NAMES = 17,
};

enum link_input { INPUT_CUBIN, INPUT_PTX, INPUT_FATBIN };

/* What the compiler's registration code passes for a fatbin. */
struct fatbin_wrapper {
    enum { WRAPPER_MAGIC = 0x466243b1 } magic;
    enum { WRAPPER_LINKED = 2 } version;
    const void *fatbin;
    const void *const *units; /* of a device link, ended by NULL */
};

/* The rest is the runtime's alone. */

enum direction { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, BY_ADDRESS };

struct extent {
    size_t width, height, depth;
};

struct pitched {
    void *pointer;
    size_t pitch, width, height;
};

struct runtime_side {
    void *array;
    size_t x, y, z;
    struct pitched memory;
};

struct runtime_copy {
    struct runtime_side from, to;
    struct extent extent;
    enum direction direction;
};

struct runtime_config {
    struct dimensions grid, block;
    size_t dynamic_bytes;
    struct stream *stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

/* CUDA 13 adds reserved fields to this, and both versions to the next. */
struct pointer_facts {
    enum { UNREGISTERED = 0, MANAGED_TYPE = 3 } type;
    int device;
    void *on_device, *on_host;
};

struct function_facts {
    size_t static_bytes, constant_bytes, local_bytes;
    int block_threads, registers, ptx_arch, binary_arch, cache_mode, dynamic_bytes, carveout;
    int needs_cluster, cluster[3], cluster_policy, large_clusters;
};

#endif
