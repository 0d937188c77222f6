/*
 * What a plugin and its host agree on: IREE's HAL executable library layouts for header versions
 * 2, 5 and 6, then qplug's additions. Freestanding; a plugin needs no other header.
 */
#ifndef QPLUG_ABI_H
#define QPLUG_ABI_H

#include <stddef.h>
#include <stdint.h>

#define QPLUG_ABI_QUERY_SYMBOL "iree_hal_executable_library_query"

/* The unit of local_memory_pages. */
#define QPLUG_ABI_PAGE_BYTES 4096
#define QPLUG_ABI_MAX_BINDINGS 64
#define QPLUG_ABI_MAX_CONSTANTS 64
#define QPLUG_ABI_PROCESSOR_WORDS 8

/* Compiled code may rely on these, for the three arguments of an export and for its bindings. */
#define QPLUG_ABI_STATE_ALIGNMENT 16
#define QPLUG_ABI_BINDING_ALIGNMENT 64

enum qplug_abi_sanitizer {
	QPLUG_ABI_SANITIZER_NONE,
	QPLUG_ABI_SANITIZER_ADDRESS,
	QPLUG_ABI_SANITIZER_MEMORY,
	QPLUG_ABI_SANITIZER_THREAD,
	QPLUG_ABI_SANITIZER_UNDEFINED,
};

struct qplug_abi_header {
	uint32_t version;
	const char *name;
	uint32_t features;
	uint32_t sanitizer;
};

/* Each returns 0 for success. A library reaches an import only through the thunk. */
typedef int (*qplug_abi_import)(void *params, void *context, void *reserved);
typedef int (*qplug_abi_thunk)(qplug_abi_import import, void *params, void *context,
                               void *reserved);
typedef int (*qplug_abi_import_v2)(void *params);
typedef int (*qplug_abi_thunk_v2)(qplug_abi_import_v2 import, void *params);

/* Versions 5 and 6. */
struct qplug_abi_environment {
	const uint32_t *constants;
	qplug_abi_thunk import_thunk;
	const qplug_abi_import *import_funcs;
	void *const *import_contexts;
	uint64_t processor[QPLUG_ABI_PROCESSOR_WORDS];
};

/* What a version 2 library's query and exports really receive as their environment. */
struct qplug_abi_environment_v2 {
	const uint32_t *constants;
	qplug_abi_thunk_v2 import_thunk;
	const qplug_abi_import_v2 *imports;
	uint64_t processor[QPLUG_ABI_PROCESSOR_WORDS];
};

struct qplug_abi_dispatch {
	uint32_t workgroup_size_x;
	uint32_t workgroup_size_y;
	uint16_t workgroup_size_z;
	uint16_t constant_count;
	uint32_t workgroup_count_x;
	uint32_t workgroup_count_y;
	uint16_t workgroup_count_z;
	uint8_t max_concurrency;
	uint8_t binding_count;
	const uint32_t *constants;
	void *const *binding_ptrs;
	const size_t *binding_lengths; /* in bytes */
};

struct qplug_abi_workgroup {
	uint32_t workgroup_id_x;
	uint32_t workgroup_id_y;
	uint16_t workgroup_id_z;
	uint16_t reserved;
	uint32_t processor_id;
	void *local_memory;
	uint32_t local_memory_size;
};

/* Runs one workgroup, perhaps beside others on other threads. Returns 0 for success. */
typedef int (*qplug_abi_export)(const struct qplug_abi_environment *environment,
                                const struct qplug_abi_dispatch *dispatch,
                                const struct qplug_abi_workgroup *workgroup);

/* Returns the address of a library table, whose first member points to its header, or NULL. */
typedef const struct qplug_abi_header *const *(*qplug_abi_query)(
	uint32_t max_version, const struct qplug_abi_environment *environment);

/* Sorted by name. A weak name ends with '?' in version 2, and starts with it in 5 and 6. */
struct qplug_abi_imports {
	uint32_t count;
	const char *const *symbols;
};

struct qplug_abi_sources {
	uint32_t count;
	const void *files;
};

struct qplug_abi_attrs_v2 {
	uint16_t local_memory_pages;
	uint16_t reserved;
};

struct qplug_abi_exports_v2 {
	uint32_t count;
	const qplug_abi_export *ptrs;
	const struct qplug_abi_attrs_v2 *attrs;
	const char *const *names;
	const char *const *tags;
};

struct qplug_abi_library_v2 {
	const struct qplug_abi_header *header;
	struct qplug_abi_imports imports;
	struct qplug_abi_exports_v2 exports;
	uint32_t constant_count;
};

struct qplug_abi_attrs_v5 {
	uint16_t local_memory_pages;
	uint8_t constant_count;
	uint8_t binding_count;
	uint32_t reserved_0;
	uint64_t reserved_1[8];
};

struct qplug_abi_exports_v5 {
	uint32_t count;
	const qplug_abi_export *ptrs;
	const struct qplug_abi_attrs_v5 *attrs;
	const char *const *names;
	const char *const *tags;
	const void *source_locations;
	const void *stage_locations;
};

struct qplug_abi_library_v5 {
	const struct qplug_abi_header *header;
	struct qplug_abi_imports imports;
	struct qplug_abi_exports_v5 exports;
	uint32_t constant_count;
	struct qplug_abi_sources sources;
};

struct qplug_abi_attrs_v6 {
	uint64_t flags;
	uint16_t local_memory_pages;
	uint8_t constant_count;
	uint8_t binding_count;
	uint32_t workgroup_size_x;
	uint32_t workgroup_size_y;
	uint16_t workgroup_size_z;
	uint16_t parameter_count;
	uint64_t reserved[5];
};

struct qplug_abi_exports_v6 {
	uint32_t count;
	const qplug_abi_export *ptrs;
	const struct qplug_abi_attrs_v6 *attrs;
	const void *params;
	const void *occupancy;
	const char *const *names;
	const char *const *tags;
	const char *const *parameter_names;
	const void *source_locations;
	const void *stage_locations;
};

struct qplug_abi_library_v6 {
	const struct qplug_abi_header *header;
	struct qplug_abi_imports imports;
	struct qplug_abi_exports_v6 exports;
	uint32_t constant_count;
	struct qplug_abi_sources sources;
};

#if UINTPTR_MAX == UINT64_MAX
#ifdef __cplusplus
#define QPLUG_ABI_SIZE(type, bytes) static_assert(sizeof(struct type) == (bytes), #type)
#else
#define QPLUG_ABI_SIZE(type, bytes) _Static_assert(sizeof(struct type) == (bytes), #type)
#endif
QPLUG_ABI_SIZE(qplug_abi_header, 24);
QPLUG_ABI_SIZE(qplug_abi_environment, 96);
QPLUG_ABI_SIZE(qplug_abi_environment_v2, 88);
QPLUG_ABI_SIZE(qplug_abi_dispatch, 48);
QPLUG_ABI_SIZE(qplug_abi_workgroup, 32);
QPLUG_ABI_SIZE(qplug_abi_imports, 16);
QPLUG_ABI_SIZE(qplug_abi_attrs_v2, 4);
QPLUG_ABI_SIZE(qplug_abi_exports_v2, 40);
QPLUG_ABI_SIZE(qplug_abi_library_v2, 72);
QPLUG_ABI_SIZE(qplug_abi_attrs_v5, 72);
QPLUG_ABI_SIZE(qplug_abi_exports_v5, 56);
QPLUG_ABI_SIZE(qplug_abi_library_v5, 104);
QPLUG_ABI_SIZE(qplug_abi_attrs_v6, 64);
QPLUG_ABI_SIZE(qplug_abi_exports_v6, 80);
QPLUG_ABI_SIZE(qplug_abi_library_v6, 128);
#undef QPLUG_ABI_SIZE
#endif

/* The rest is qplug's own. */

#define QPLUG_MANIFEST_FORMAT 2 /* the newest */
#define QPLUG_MAX_MANIFEST_BYTES (16 << 20)
#define QPLUG_MAX_TABLE_ENTRIES 65536 /* exports, or imports */
#define QPLUG_MAX_RANK 8

#define QPLUG_NOTE_OWNER "qplug"
#define QPLUG_NOTE_MANIFEST 1 /* UTF-8 JSON, ended by a NUL */
#define QPLUG_NOTE_ANCHOR 2   /* struct qplug_anchor */

/* Lets a reader find things without running the query. Each distance is from its own address. */
struct qplug_anchor {
	int32_t to_library; /* the table of the most portable CPU path */
	int32_t to_constants;
	uint32_t constant_bytes;
};

/* A host asks for one CPU path with processor[QPLUG_ISA_WORD] = QPLUG_ISA_MARK + its number. */
#define QPLUG_ISA_WORD (QPLUG_ABI_PROCESSOR_WORDS - 1)
#define QPLUG_ISA_MARK UINT64_C(0x71706c7567000000)

enum qplug_isa {
	QPLUG_ISA_PORTABLE = 1,
	QPLUG_ISA_AVX2,
	QPLUG_ISA_AVXVNNI,
	QPLUG_ISA_AVX512VNNI,
	QPLUG_ISA_NEON,
	QPLUG_ISA_NEONDOT,
	QPLUG_ISA_RVV,
	QPLUG_ISA_CASCADELAKE,
};

/* NULL for a number that is no path's, so a loop from QPLUG_ISA_PORTABLE visits them all. */
static inline const char *qplug_isa_name(unsigned number)
{
	static const char *const names[] = { NULL,   "portable", "avx2", "avxvnni",    "avx512vnni",
		                             "neon", "neondot",  "rvv",  "cascadelake" };

	return number < sizeof(names) / sizeof(names[0]) ? names[number] : NULL;
}

/*
 * Fills the next input of the known-answer sample. Start *state at the manifest's seed, and call
 * this for each input in order. float32 inputs get multiples of 1/64 in [-2, 2), others any bytes.
 */
static inline void qplug_known_input(uint32_t *state, int is_float, void *input, size_t bytes)
{
	const size_t count = is_float ? bytes / sizeof(float) : bytes;

	for (size_t i = 0; i < count; i++) {
		*state = *state * 1664525U + 1013904223U;
		if (is_float)
			((float *)input)[i] = (float)(*state >> 24) / 64 - 2;
		else
			((uint8_t *)input)[i] = (uint8_t)(*state >> 24);
	}
}

#endif
