/*
 * libqplug: inspect, load, run and swap plugins.
 *
 *   file     a sealed copy of a shared object
 *   library  any IREE executable library, loaded: exports and dispatches
 *   model    a library that `qplug pack` made: tensors in, tensors out
 *   slot     a place where models replace each other while calls go on
 *
 * Unless a comment says otherwise: any function may be called from any thread, but nothing may use
 * a handle while it closes; closing NULL is harmless; getters lend what they return until the
 * handle closes; arguments need only last for the call; and zeroed or NULL options are the
 * defaults. The library never prints, exits or handles signals.
 */
#ifndef QPLUG_QPLUG_H
#define QPLUG_QPLUG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <qplug/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Errors */

enum qplug_status {
	QPLUG_OK,
	QPLUG_ERROR_SYSTEM,       /* the system refused: no such file, no memory */
	QPLUG_ERROR_ARGUMENT,     /* the call is wrong: a short buffer, an unknown name */
	QPLUG_ERROR_DAMAGED,      /* the file is not what it should be */
	QPLUG_ERROR_UNSUPPORTED,  /* the file may be sound, but cannot run here */
	QPLUG_ERROR_FAILED,       /* the plugin's code failed, crashed, hung or answered wrongly */
	QPLUG_ERROR_INCOMPATIBLE, /* the plugin does not fit the slot's callers */
};

/* Filled only on failure; may be NULL. One line, which can quote any bytes from names and paths. */
struct qplug_error {
	enum qplug_status status;
	char message[1020];
};

const char *qplug_version(void);

/* Files */

#define QPLUG_MAX_FILE_BYTES (1 << 30)

struct qplug_file;

/* Copies a regular file into sealed memory. Nothing done to it afterwards matters. */
enum qplug_status qplug_file_open(const char *path, struct qplug_file **file,
                                  struct qplug_error *error);
/* The name stands for the path in messages. */
enum qplug_status qplug_file_from_memory(const char *name, const void *bytes, size_t size,
                                         struct qplug_file **file, struct qplug_error *error);
/* Whatever was loaded from the file keeps its own hold on it. */
void qplug_file_close(struct qplug_file *file);

const char *qplug_file_name(const struct qplug_file *file);
const void *qplug_file_bytes(const struct qplug_file *file);
size_t qplug_file_size(const struct qplug_file *file);
/* 64 hex digits, computed on first use. */
const char *qplug_file_sha256(struct qplug_file *file);

/* Options for describing and loading */

/*
 * Binds a library's import to an ordinary C function. The signature reads "RESULT(ARGUMENT,...)",
 * as in "f32(f32)", over void (as a result), i8 to i64, u8 to u64, f32, f64, size and ptr.
 * float, double and int are also understood. The function may not be variadic.
 */
struct qplug_import {
	const char *name;
	const char *signature;
	void (*function)(void);
};

struct qplug_options {
	const char *isa;  /* a CPU path, for qplug's own plugins; NULL for the best */
	unsigned threads; /* the most that one call uses; 0 means 1. Started when first needed */

	const uint32_t *constants; /* as many as the library asks for */
	size_t constant_count;
	const struct qplug_import *imports; /* any that the library does not name are ignored */
	size_t import_count;

	const char *helper;  /* the qplug-trial program; NULL to look beside libqplug */
	unsigned timeout_ms; /* the helper's deadline; 0 means 10 s */

	/*
	 * Maps the file at its path, not the sealed copy: for profilers, and where there is no
	 * /proc. Writing to that file then crashes the process. Slots never do this.
	 */
	bool by_path;
};

/* What a library holds */

struct qplug_export {
	const char *name; /* NULL if the library has no names */
	const char *tag;  /* or NULL */
	uint32_t local_memory_bytes;
	int32_t constant_count;     /* -1 if the library does not say */
	int32_t binding_count;      /* likewise */
	uint32_t workgroup_size[3]; /* 0 if the library does not say */
};

struct qplug_import_name {
	const char *name; /* without the mark of weakness */
	bool weak;
};

struct qplug_library_info {
	const char *name;
	uint32_t version;
	uint32_t features;
	uint32_t sanitizer; /* enum qplug_abi_sanitizer */
	uint32_t constant_count;
	size_t export_count;
	const struct qplug_export *exports; /* by ordinal */
	size_t import_count;
	const struct qplug_import_name *imports;
};

/* What a model takes and gives: its manifest, checked */

enum qplug_type {
	QPLUG_INT8,
	QPLUG_UINT8,
	QPLUG_INT32,
	QPLUG_INT64,
	QPLUG_FLOAT32,
};

/* "int8" and so on, as in the manifest and in NumPy. */
const char *qplug_type_name(enum qplug_type type);
size_t qplug_type_bytes(enum qplug_type type);

/* A raw value q stands for (q - zero_point) * scale; for itself if scale is 0. */
struct qplug_tensor {
	const char *name;
	enum qplug_type type;
	uint32_t rank;
	uint32_t shape[QPLUG_MAX_RANK];
	float scale;
	int32_t zero_point;
	size_t elements; /* of one sample */
	size_t bytes;    /* likewise */
};

enum qplug_resize {
	QPLUG_RESIZE_CROP,
	QPLUG_RESIZE_SQUASH,
	QPLUG_RESIZE_PAD,
};

/* How pixels become the model's only input, which has width * height * channels elements. */
struct qplug_picture {
	uint32_t width;
	uint32_t height;
	uint32_t channels; /* 1 or 3 */
	bool channels_first;
	enum qplug_resize resize;
	/* If so, pixel p stands for (p - mean) / std. If not, it is the int8 p - 128 or uint8 p. */
	bool normalized;
	float mean[3];
	float std[3];
};

/* A step of a fused plugin. */
struct qplug_step {
	const char *export_name;
	size_t operator_count;
	const char *const *operators;
	uint32_t rank; /* of the result */
	uint32_t shape[QPLUG_MAX_RANK];
	uint64_t macs;
	uint32_t rows; /* the most workgroups that have work */
};

struct qplug_stage_tensor {
	struct qplug_tensor tensor;
	uint32_t binding;
	size_t offset;
	int32_t index; /* in the source model; -1 if it has no such tensor */
};

/* A stage of a staged plugin. */
struct qplug_stage {
	const char *export_name;
	size_t constant_count;
	const uint32_t *constants;
	int32_t operator_index;
	const char *kind;
	const char *role;
	size_t tensor_count;
	const struct qplug_stage_tensor *tensors; /* what it writes */
};

struct qplug_model_info {
	const char *name;
	const char *manifest; /* the JSON text */
	const char *source_sha256;
	size_t input_count;
	const struct qplug_tensor *inputs;
	size_t output_count;
	const struct qplug_tensor *outputs;
	size_t scratch_bytes;
	size_t isa_count;
	const char *const *isas; /* the CPU paths held, best first */
	size_t label_count;      /* 0, or the first output's element count */
	const char *const *labels;
	const struct qplug_picture *picture; /* or NULL, and then no_picture says why */
	const char *no_picture;
	bool staged;
	size_t step_count; /* 0 if staged */
	const struct qplug_step *steps;
	size_t stage_count; /* 0 unless staged */
	const struct qplug_stage *stages;
};

/* Describing a file without loading it */

struct qplug_description {
	unsigned elf_bits; /* 32 or 64 */
	bool big_endian;
	const char *machine;    /* "x86-64", "aarch64", "riscv64", ... */
	const char *unloadable; /* why this ELF class or machine cannot load here, or NULL */
	const struct qplug_library_info *library; /* may be NULL only if unloadable */
	const struct qplug_model_info *model;     /* NULL unless `qplug pack` made it */
};

/* Reads qplug's own plugins without running them. Queries any other library in the helper. */
enum qplug_status qplug_file_describe(struct qplug_file *file, const struct qplug_options *options,
                                      struct qplug_description **description,
                                      struct qplug_error *error);
void qplug_description_free(struct qplug_description *description);

/* Libraries */

struct qplug_library;

struct qplug_buffer {
	void *data;
	size_t bytes;
};

struct qplug_dispatch {
	size_t ordinal;
	uint32_t workgroups[3]; /* 0 means 1 */
	const uint32_t *constants;
	size_t constant_count;
	/* Code from iree-compile trusts their lengths, and needs QPLUG_ABI_BINDING_ALIGNMENT. */
	const struct qplug_buffer *bindings;
	size_t binding_count;
};

/* Runs the file's code in this process. */
enum qplug_status qplug_library_load(struct qplug_file *file, const struct qplug_options *options,
                                     struct qplug_library **library, struct qplug_error *error);
void qplug_library_close(struct qplug_library *library);

const struct qplug_library_info *qplug_library_info(const struct qplug_library *library);
struct qplug_file *qplug_library_file(const struct qplug_library *library);
enum qplug_status qplug_library_find(const struct qplug_library *library, const char *name,
                                     size_t *ordinal, struct qplug_error *error);
/* Runs every workgroup of the grid, with denormals flushed to zero as in IREE's hosts. */
enum qplug_status qplug_library_dispatch(struct qplug_library *library,
                                         const struct qplug_dispatch *dispatch,
                                         struct qplug_error *error);

/* An export and its first argument, for a host that calls it with no loader in between. */
qplug_abi_export qplug_library_export(const struct qplug_library *library, size_t ordinal);
const struct qplug_abi_environment *qplug_library_environment(const struct qplug_library *library);

/* Models */

struct qplug_model;

/*
 * One buffer for each of the model's inputs and outputs, at any alignment. Each input holds the
 * same number of whole samples, back to back, and is only read. Each output has room for as many.
 */
struct qplug_io {
	const struct qplug_buffer *inputs;
	size_t input_count;
	const struct qplug_buffer *outputs;
	size_t output_count;
};

/* Checks the ELF file, the manifest and the digest of the constants, then loads. No trial. */
enum qplug_status qplug_model_load(struct qplug_file *file, const struct qplug_options *options,
                                   struct qplug_model **model, struct qplug_error *error);
/* qplug_file_open(), then qplug_model_load(). */
enum qplug_status qplug_model_open(const char *path, const struct qplug_options *options,
                                   struct qplug_model **model, struct qplug_error *error);
void qplug_model_close(struct qplug_model *model);

const struct qplug_model_info *qplug_model_info(const struct qplug_model *model);
struct qplug_file *qplug_model_file(const struct qplug_model *model);
struct qplug_library *qplug_model_library(const struct qplug_model *model);
/* The CPU path in use. */
const char *qplug_model_isa(const struct qplug_model *model);
/* Whether the plugin holds that path and this CPU can run it. */
bool qplug_model_can_run(const struct qplug_model *model, const char *isa);

/*
 * Runs one sample or a batch, fused or staged. Allocates only when more calls overlap than ever
 * before. With threads, a fused model splits a batch by sample, and a large single sample by the
 * rows of each step.
 */
enum qplug_status qplug_model_run(struct qplug_model *model, const struct qplug_io *io,
                                  struct qplug_error *error);

/*
 * Told of each step or stage as it ends. data[i] holds a stage's tensors[i], at any alignment,
 * until the observer returns; for a step data is NULL. Returning false ends the run, with QPLUG_OK.
 */
typedef bool (*qplug_observer)(void *context, size_t index, uint64_t nanoseconds,
                               const void *const *data);

/* Runs one sample, one step or stage at a time, for profiles and dumps. */
enum qplug_status qplug_model_trace(struct qplug_model *model, const struct qplug_io *io,
                                    qplug_observer observer, void *context,
                                    struct qplug_error *error);

/* Checks, in this process, that the path in use gives the plugin's known answer. */
enum qplug_status qplug_model_check(struct qplug_model *model, struct qplug_error *error);
/* Loads the file and does that check in the helper, where a crash or a hang harms nothing. */
enum qplug_status qplug_file_try(struct qplug_file *file, const struct qplug_options *options,
                                 struct qplug_error *error);

/* Values */

struct qplug_score {
	size_t index;
	const char *label; /* or NULL */
	double score;      /* the real value */
};

/* Whether the first output is one score for each of several classes. */
bool qplug_is_classifier(const struct qplug_model_info *info);
/* The best k of one sample's first output, the lowest index first on a tie. Returns how many. */
size_t qplug_top(const struct qplug_model_info *info, const void *output, struct qplug_score *top,
                 size_t k);
/* The real value of one element. */
double qplug_tensor_value(const struct qplug_tensor *tensor, const void *data, size_t index);
/*
 * Stores count real values in the tensor's type, as TFLite's QUANTIZE would: halves round away from
 * zero, values out of range saturate, and NaN stands for 0.
 */
void qplug_tensor_quantize(const struct qplug_tensor *tensor, const float *values, size_t count,
                           void *data);

/* Pictures */

struct qplug_pixels {
	const uint8_t *data;
	uint32_t width;
	uint32_t height;
	uint32_t channels; /* 1 for grey, 3 for RGB */
	size_t stride;     /* bytes from one row to the next; 0 means width * channels */
};

/* Writes one sample of the model's input, info->inputs[0].bytes long, as info->picture says. */
enum qplug_status qplug_picture_prepare(const struct qplug_model_info *info,
                                        const struct qplug_pixels *pixels, void *input,
                                        struct qplug_error *error);

/* Slots */

struct qplug_slot;

struct qplug_slot_options {
	struct qplug_options load; /* for every version; imports and constants do not apply */
	/* Callers pass only pixels, so versions may differ in their inputs. */
	bool pixels;
	/* Callers read each answer as its own model describes it, so outputs may differ too. */
	bool any_outputs;
};

/* How a candidate is exercised: in shadow on every call, or answering a share of them. */
struct qplug_share {
	bool shadow;
	double percent;
};

/* One sample: pixels if set, else one buffer for each input. */
struct qplug_request {
	const struct qplug_pixels *pixels;
	const struct qplug_buffer *inputs;
	size_t input_count;
	/* Calls with the same key go to the same side of a split. With no key, each is drawn anew.
	 */
	const void *key;
	size_t key_bytes;
};

struct qplug_answer {
	uint64_t version;          /* counts from 1, in the order in which the slot took them */
	const char *sha256;        /* of that version's file */
	struct qplug_model *model; /* lent, like the outputs */
	const struct qplug_buffer *outputs;
	uint64_t nanoseconds; /* the model's time; always measured beside a shadow, else it may be 0
	                       */
};

struct qplug_reply {
	struct qplug_answer answer;
	struct qplug_answer shadow; /* version is 0 if none ran */
	bool from_candidate;
	bool agreed;   /* with a shadow: the same best class, or else the same values */
	bool withdrew; /* the candidate failed on this call; the slot's statistics say how */
	void *internal[4];
};

enum qplug_role {
	QPLUG_INCUMBENT,
	QPLUG_CANDIDATE,
	QPLUG_PREVIOUS,  /* what a rollback returns to */
	QPLUG_WITHDRAWN, /* the last candidate to be withdrawn */
};

struct qplug_version_stats {
	uint64_t version;
	char sha256[65];
	uint64_t calls; /* released or failed, shadow calls included */
	uint64_t errors;
	uint64_t shadow_calls;
	uint64_t agreements;
	uint64_t p50_ns; /* within 0.4%, over every call at first and later one in eight */
	uint64_t p90_ns;
	uint64_t p99_ns;
	struct qplug_error last_error;
};

/* Serves the file as version 1. Like any plain load, it makes no trial. */
enum qplug_status qplug_slot_open(struct qplug_file *file, const struct qplug_slot_options *options,
                                  struct qplug_slot **slot, struct qplug_error *error);
/* Every reply must have been released. */
void qplug_slot_close(struct qplug_slot *slot);

/*
 * Never waits for a load, a trial or an unload. On success the reply's versions stay loaded, even
 * across swaps, until qplug_reply_release(). On failure there is nothing to release.
 */
enum qplug_status qplug_slot_call(struct qplug_slot *slot, const struct qplug_request *request,
                                  struct qplug_reply *reply, struct qplug_error *error);
/* Harmless on a zeroed or released reply. */
void qplug_reply_release(struct qplug_reply *reply);

/*
 * Both check the file, compare it with what callers pass and read, try it in the helper and load
 * it, and only then switch. On failure nothing changes. A swap leaves any candidate in place;
 * staging replaces it. A version without a role is unloaded by the first of these calls, or of the
 * four below, that finds no reply holding it.
 */
enum qplug_status qplug_slot_swap(struct qplug_slot *slot, struct qplug_file *file,
                                  struct qplug_error *error);
enum qplug_status qplug_slot_stage(struct qplug_slot *slot, struct qplug_file *file,
                                   struct qplug_share share, struct qplug_error *error);
/* Changes the candidate's share. Raising the percentage moves no key back to the incumbent. */
enum qplug_status qplug_slot_share(struct qplug_slot *slot, struct qplug_share share,
                                   struct qplug_error *error);
enum qplug_status qplug_slot_promote(struct qplug_slot *slot, struct qplug_error *error);
enum qplug_status qplug_slot_withdraw(struct qplug_slot *slot, struct qplug_error *error);
/* Undoes the last swap or promotion. */
enum qplug_status qplug_slot_rollback(struct qplug_slot *slot, struct qplug_error *error);

/* False if no version has that role. */
bool qplug_slot_stats(struct qplug_slot *slot, enum qplug_role role,
                      struct qplug_version_stats *stats);
/* The model in that role, or NULL. It outlives any swap; close it with qplug_model_close(). */
struct qplug_model *qplug_slot_model(struct qplug_slot *slot, enum qplug_role role);

/* Tallies */

/*
 * A tally compares two models, A and B, on the same samples. It holds only counts, so it does not
 * grow with their number, and tallies of parts merge into exactly the tally of the whole. Calls
 * that change a tally must not overlap any other call on it. Arrays of two hold A, then B.
 *
 * If both models are classifiers, classes are matched by label. They are numbered as in A, and
 * those that only B has follow.
 */
struct qplug_tally;

#define QPLUG_NO_CLASS SIZE_MAX

/* One sample. */
struct qplug_pair {
	const struct qplug_buffer *outputs[2]; /* one for each of that model's outputs */
	uint64_t nanoseconds[2];               /* 0 if not measured */
	bool labelled;
	size_t truth; /* if labelled: its class */
};

struct qplug_outcome {
	/* Classifiers chose other classes; other models differ by over half a quantization step. */
	bool disagreed;
	size_t classes[2]; /* or QPLUG_NO_CLASS */
	double difference; /* the largest between corresponding real values */
};

/* With its 95% interval. Each is NaN if the samples are too few to give it. */
struct qplug_estimate {
	double value;
	double low;
	double high;
};

enum qplug_verdict {
	QPLUG_VERDICT_UNDECIDED,
	QPLUG_VERDICT_A, /* A is more accurate, with p below 0.05 */
	QPLUG_VERDICT_B,
};

struct qplug_tally_summary {
	uint64_t samples;
	uint64_t disagreements;
	uint64_t identical; /* samples whose difference is 0 */
	struct qplug_estimate agreement;
	double largest_difference;

	size_t class_count; /* 0 unless both are classifiers */
	uint64_t labelled;
	uint64_t correct[2];
	uint64_t only[2];                  /* samples that only this model got right */
	struct qplug_estimate accuracy[2]; /* Clopper-Pearson, like agreement */
	double chance[2];                  /* the accuracy of answers that ignore the input */
	bool at_chance[2];                 /* the accuracy cannot be told from that */
	double p_value;                    /* McNemar's exact test, two-sided */
	enum qplug_verdict verdict;

	uint64_t timed;
	double p50_ns[2]; /* within 0.3%, or NaN */
	double p99_ns[2];
	struct qplug_estimate latency_ratio; /* the median of B's time over A's, likewise */
};

struct qplug_tally_class {
	const char *label; /* or NULL */
	bool known[2];     /* whether the model has this class */
	uint64_t samples;  /* those labelled with it */
	uint64_t correct[2];
	double precision[2]; /* among labelled samples; NaN if the model never chose it */
	double recall[2];    /* NaN if it has no samples */
};

/* Copies what it needs. Refuses models whose outputs cannot be compared, and says why. */
enum qplug_status qplug_tally_open(const struct qplug_model_info *a,
                                   const struct qplug_model_info *b, struct qplug_tally **tally,
                                   struct qplug_error *error);
void qplug_tally_close(struct qplug_tally *tally);

/*
 * The class with that label, or else with that label but for ASCII case, spaces and punctuation,
 * or else with that decimal index. A name that could mean two classes is refused.
 */
enum qplug_status qplug_tally_find_class(const struct qplug_tally *tally, const char *name,
                                         size_t *index, struct qplug_error *error);
/* The outcome may be NULL. */
enum qplug_status qplug_tally_add(struct qplug_tally *tally, const struct qplug_pair *pair,
                                  struct qplug_outcome *outcome, struct qplug_error *error);
/* Both must be tallies of the same two models, in the same order. */
enum qplug_status qplug_tally_merge(struct qplug_tally *tally, const struct qplug_tally *other,
                                    struct qplug_error *error);

void qplug_tally_summarize(const struct qplug_tally *tally, struct qplug_tally_summary *summary);
/* False past the last class. */
bool qplug_tally_class(const struct qplug_tally *tally, size_t index,
                       struct qplug_tally_class *result);
/* The time of side 0 (A) or 1 (B) that this share of the timed samples kept within, or NaN. */
double qplug_tally_latency_ns(const struct qplug_tally *tally, unsigned side, double share);
/* "undecided", "a" or "b". */
const char *qplug_verdict_name(enum qplug_verdict verdict);

/*
 * Writes the tally as JSON, without a NUL, if it fits. Returns its size either way, or 0 if memory
 * ran out. Equal tallies give equal bytes.
 */
size_t qplug_tally_save(const struct qplug_tally *tally, void *bytes, size_t capacity);
enum qplug_status qplug_tally_load(const void *bytes, size_t size, struct qplug_tally **tally,
                                   struct qplug_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
