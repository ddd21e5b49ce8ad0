/* A GPU made of the CPU: it loads PTX, runs launches exactly, and checks each by the rules.
 *
 * This is for smemfix's own tools, and is not installed. The caller serialises the calls on one
 * device. A launch starts threads of its own, and all have ended when it returns, so a process may
 * fork between calls. */
#ifndef SMF_DEVICE_H
#define SMF_DEVICE_H

#include "recording.h"
#include "smemfix.h"

struct smf_device;
struct smf_image;  /* PTX modules that are linked together */
struct smf_kernel; /* of an image */

/* The vector instructions that the machine may use. Each includes those before it. */
enum smf_simd { SMF_SIMD_PORTABLE, SMF_SIMD_AVX2, SMF_SIMD_AVX512, SMF_SIMD_COUNT };

/* The best that this processor has. */
enum smf_simd smf_simd_available(void);

struct smf_device_settings {
    const char *arch;         /* as in "sm_90" */
    unsigned multiprocessors; /* which bounds the blocks that can wait for each other */
    unsigned jobs;            /* host threads for one launch */
    enum smf_simd simd;
    /* Either may be NULL. They are called one at a time, from any thread. */
    void (*print)(void *context, const char *text, size_t length, bool is_error);
    void (*progress)(void *context, uint64_t blocks_done, uint64_t blocks);
    /* NULL if the host does nothing during a launch. Else it is called when the launch can only
     * wait for the host, gives that a moment, and returns false once there is no hope. */
    bool (*await_host)(void *context);
    void *context;
};

/* The options choose the rules and the kernels that are checked, and must outlast the device. They
 * may be NULL. Returns NULL when out of memory. */
struct smf_device *smf_device_new(const smemfix_options *options,
                                  const struct smf_device_settings *settings);
void smf_device_free(struct smf_device *device);

/* Memory. The caller owns it, and says which addresses kernels may use. */

enum { SMF_PAGE_BYTES = 4096 };

struct smf_mapping {
    uint64_t address, size;
    void *bytes;      /* where the host has them; usually at `address` itself */
    const char *name; /* for findings, or NULL; it is copied */
    bool is_read_only;
    bool is_host_visible; /* the host may change it while a kernel runs */
    bool is_made_up;      /* its contents carry that mark until they are overwritten */
    /* NULL, or what fills in `bytes` when a kernel first touches each page, counted from `address`.
     * It is called one at a time, from any thread. */
    void (*fetch)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

/* Returns false if it overlaps another, or when out of memory. */
bool smf_device_map(struct smf_device *device, const struct smf_mapping *mapping);
/* A later access there is reported as one after a free, until the addresses are mapped again. */
void smf_device_unmap(struct smf_device *device, uint64_t address);
/* The one that holds this address, a module's variable included; else NULL. */
const struct smf_mapping *smf_device_find(const struct smf_device *device, uint64_t address);

/* Code. */

struct smf_ptx {
    const char *text;
    size_t size;
};

/* Copies the texts, and gives each variable its memory and initial value. A kernel is decoded when
 * it is first launched. Returns NULL with a message that lasts until the next call. */
struct smf_image *smf_image_load(struct smf_device *device, const struct smf_ptx *modules,
                                 size_t count, const char **problem);
void smf_image_unload(struct smf_image *image);

/* A .global or .const variable, managed or not. Its address is valid on the host too. */
const struct smf_mapping *smf_image_variable(struct smf_image *image, const char *name);

/* Each returns NULL if there is none. */
struct smf_kernel *smf_image_kernel(struct smf_image *image, const char *name);
struct smf_kernel *smf_image_kernel_at(struct smf_image *image, size_t index);

struct smf_parameter_place {
    uint32_t offset, size;
};

struct smf_kernel_facts {
    const char *name;
    const char *arch; /* of its PTX */
    size_t parameter_count;
    const struct smf_parameter_place *parameters;
    uint32_t parameter_bytes, static_bytes, local_bytes;
    /* These are zeros where the PTX does not declare them. */
    uint32_t required_block[3], largest_block[3], cluster[3];
    uint32_t most_registers, largest_cluster;
    bool needs_cluster;
    /* It has only ordinary static variables and one dynamic name at most, none of them named by an
     * option. The rules on declarations then have nothing to say of it. */
    bool has_plain_shared;
};

/* Returns NULL when out of memory. */
const struct smf_kernel_facts *smf_kernel_facts(struct smf_kernel *kernel);

/* Launches. */

struct smf_launch_request {
    struct smf_kernel *kernel;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* zeros if the launch gives none */
    uint32_t dynamic_bytes;
    uint32_t dynamic_opt_in; /* the kernel's attribute of that name; 0 if it was never set */
    bool is_cooperative;
    const void *parameters; /* laid out as the kernel's facts say */
    /* NULL runs the whole grid. Else the clusters to run, by their linear index, ascending. Others
     * run only if these wait for them. */
    const uint64_t *sample;
    size_t sample_count;
};

/* The order is relied on: refusals, then from SMF_LAUNCH_ILLEGAL_ADDRESS the program's faults, then
 * from SMF_LAUNCH_UNSUPPORTED our own shortfalls. */
enum smf_launch_status {
    SMF_LAUNCH_DONE,
    /* A GPU would refuse it, and nothing has run. */
    SMF_LAUNCH_BAD_SHAPE,        /* a dimension is zero or too large */
    SMF_LAUNCH_BAD_BLOCK,        /* against .reqntid or .maxntid */
    SMF_LAUNCH_BAD_CLUSTER,      /* against the kernel's, the grid or the architecture */
    SMF_LAUNCH_OVER_BUDGET,      /* too many shared bytes, or no opt-in */
    SMF_LAUNCH_NOT_ALL_RESIDENT, /* a cooperative grid is too large */
    /* It ran, and a GPU would fail it. */
    SMF_LAUNCH_ILLEGAL_ADDRESS,
    SMF_LAUNCH_MISALIGNED_ADDRESS,
    SMF_LAUNCH_ILLEGAL_INSTRUCTION,
    SMF_LAUNCH_TRAPPED,
    SMF_LAUNCH_ASSERTION_FAILED,
    SMF_LAUNCH_DEADLOCKED,
    /* The machine could not carry it out. The report names the gap. */
    SMF_LAUNCH_UNSUPPORTED,
    SMF_LAUNCH_OUT_OF_BUDGET,
    SMF_LAUNCH_OUT_OF_MEMORY,
};

/* Why a GPU would refuse the launch, or else SMF_LAUNCH_DONE. It runs nothing. This and
 * smf_device_occupancy may be called during a launch, once the kernel's facts are known. */
enum smf_launch_status smf_device_admit(const struct smf_device *device,
                                        const struct smf_launch_request *request);

/* Runs the launch to its end. *report is the caller's to free, and NULL only when out of memory. It
 * has every finding of this launch, and one coverage entry: `blocks` and `blocks_run` are this
 * launch's, and the accesses reached are those of all the kernel's launches so far. */
enum smf_launch_status smf_device_launch(struct smf_device *device,
                                         const struct smf_launch_request *request,
                                         smemfix_report **report);

/* Samples: some blocks of a launch, run on a private copy of the memory of another device. */

struct smf_extent {
    uint64_t address, size;
};

/* That memory. These are called one at a time, from any thread. */
struct smf_memory_source {
    /* Each returns false if there is none: an allocation that holds the address, or a variable of
     * the kernel's module. */
    bool (*find)(void *context, uint64_t address, struct smf_extent *allocation);
    bool (*find_variable)(void *context, const char *name, struct smf_extent *variable);
    /* Of one allocation or variable. Returns false if it fails. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    /* Returns false unless these 128 bytes are a tensor map. NULL if there is none at all. */
    bool (*find_map)(void *context, const uint8_t *bytes, struct smf_tensor_arguments *map);
    void *context;
};

/* As smf_device_launch, but it chooses the sample, prints nothing, and changes no memory. With an
 * `arena` that is not NULL it fills in the recording, whose `kernel` is NULL if there is none. */
enum smf_launch_status smf_device_sample(struct smf_device *device,
                                         const struct smf_launch_request *request,
                                         const struct smf_memory_source *source,
                                         smemfix_report **report, struct smf_arena *arena,
                                         struct smf_recording *recording);

/* How many blocks of this size fit on one multiprocessor, registers aside. */
unsigned smf_device_occupancy(const struct smf_device *device, uint32_t threads,
                              uint64_t shared_bytes);

#endif
