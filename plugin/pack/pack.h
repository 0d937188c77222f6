/* The packer, as the rest of the project sees it. Running out of memory ends the process. */
#ifndef QP_PACK_H
#define QP_PACK_H

#include <internal/arena.h>
#include <qplug/manifest.h>

/* Starts as { 0 }. A line has no newline; it may quote any bytes that a user wrote. */
struct qp_problems {
	const char **lines;
	int count;
	struct qp_arena memory;
};

void qp_problems_release(struct qp_problems *problems);

/* A model, checked and lowered to calls of the plain kernels. */
struct qp_graph;

/* The first is the default. */
#define QP_OLDER_ARITHMETIC "tflm-2026-09"
#define QP_NEWER_ARITHMETIC "tflm-2026-10"

/* What to tell the user of a model with several signatures, or NULL. */
const char *qp_graph_signature_note(const struct qp_graph *graph);
void qp_graph_close(struct qp_graph *graph);

/* A model as it was read: a .tflite file, or the array in C source. Starts as { 0 }. */
struct qp_model_file {
	const char *path;
	/* The file's, without its suffix. */
	const char *name;
	const void *data;
	size_t bytes;
	struct qp_arena memory;
};

/* The path may be a pipe's, and must outlast the file. Release it even if this fails. */
bool qp_model_file_read(const char *path, struct qp_model_file *file, struct qp_problems *problems);
/*
 * Returns NULL after adding every blocker to `problems`. The lines do not start with the file's
 * name. The empty signature stands for the first subgraph. The texts in `packing` must outlast the
 * graph, and the file need not.
 */
struct qp_graph *qp_model_file_graph(const struct qp_model_file *file, struct qplug_packing packing,
                                     struct qp_problems *problems);
/* The same for a .tflite model in memory, with no options. */
struct qp_graph *qp_graph_read(const void *bytes, size_t size, struct qp_problems *problems);
void qp_model_file_release(struct qp_model_file *file);

/* One sample: all the model's inputs back to back, in order, and its outputs likewise. */
size_t qp_graph_input_bytes(const struct qp_graph *graph);
size_t qp_graph_output_bytes(const struct qp_graph *graph);
/* Runs one sample with the plain kernels, from a fresh state. Buffers may have any alignment. */
void qp_graph_evaluate(const struct qp_graph *graph, const void *inputs, void *outputs);
/* Runs samples in order with the plain kernels, from a fresh state. They lie back to back. */
void qp_graph_evaluate_stream(const struct qp_graph *graph, size_t count, const void *inputs,
                              void *outputs);

/* In 0..255 units. Each has one value, three, or none if it was not given. */
struct qp_normalization {
	float mean[3], std[3];
	int mean_count, std_count;
};

/* Told of each compiler run that ends. */
typedef void qp_pack_progress(int done, int total);

struct qp_pack_options {
	const char *name;
	/* A program and any arguments, separated by spaces. */
	const char *compiler;
	/* The header version: 6 or 2. */
	int abi;
	bool staged;
	/* Without `isas`, holds only the best path that this CPU runs. */
	bool for_this_cpu;
	/* Adds a note if the model has other signatures than the one that is packed. */
	bool note_signatures;
	/* Writes the C text only. */
	bool skip_compiling;
	/* How many compilers may run at once. */
	int jobs;
	struct qp_normalization normalization;
	bool bgr;
	/* The grey around a padded picture. */
	bool has_pad_shade;
	uint8_t pad_shade;
	/* Each is "[NAME=]FILE" or "[NAME=]KIND", where NAME is an output's. */
	const char *label_files[QPLUG_ABI_MAX_BINDINGS], *kinds[QPLUG_ABI_MAX_BINDINGS];
	int label_file_count, kind_count;

	/* The rest may be NULL. */
	const char *resize;
	/* "micro-speech", or the path of a microWakeWord JSON file. */
	const char *sound;
	const char *isas;
	const char *emit_folder;
	qp_pack_progress *progress;
};

/* Starts as { 0 }. */
struct qp_packed {
	const void *data;
	size_t bytes;
	/* What the user should know, although it stopped nothing. */
	struct qp_problems notes;
	struct qp_arena memory;
};

/*
 * For a program with one thread: while compilers run, it holds back the signals that end a process,
 * and lets one through only after it has stopped them and removed their files.
 */
bool qp_pack(const struct qp_graph *graph, const struct qp_pack_options *options,
             struct qp_packed *packed, struct qp_problems *problems);
void qp_packed_release(struct qp_packed *packed);

/* A bit for each enum qplug_isa that `for_this_cpu` may choose here. */
uint32_t qp_paths_of_this_cpu(void);

/* Samples back to back, and what the plain kernels make of them. Starts as { 0 }. */
struct qp_reference {
	size_t count, input_bytes, output_bytes;
	uint8_t *inputs, *outputs;
	struct qp_arena memory;
};

/* Fails unless the plugin that `info` describes was packed from this model, which `name` names. */
bool qp_reference_make(struct qp_reference *reference, const struct qp_graph *graph,
                       const char *name, const struct qplug_model_info *info,
                       struct qp_problems *problems);
void qp_reference_release(struct qp_reference *reference);

struct qp_summary_port {
	struct qplug_tensor tensor;
	/* Any of the schema's types; the tensor's own is right only if qplug has that type. */
	const char *type;
};

struct qp_summary_operator {
	const char *name;
	/* Its first result, or NULL if it has none. */
	const struct qplug_tensor *result;
	int result_index;
	uint64_t macs;
};

/* What can be said of a model file, whether or not it packs. Starts as { 0 }. */
struct qp_summary {
	size_t file_bytes;
	const char *sha256, *scheme;
	/* "per channel", "per tensor", both, or NULL without quantized weights. */
	const char *weight_scales;
	struct qp_summary_port *inputs, *outputs;
	struct qp_summary_operator *operators;
	int input_count, output_count, operator_count;
	uint64_t macs;
	/* The names of all signatures, and of the one that is described, which may be NULL. */
	const char *const *signatures, *signature;
	int signature_count;

	/* Only a model that packs has what follows, up to `problems`. Whose results it gives: */
	const char *references[4];
	int reference_count;
	/* Whether LiteRT would quantize the activations of some float layers, as qplug does not. */
	bool dynamic_range;
	/* Whether the choice of arithmetic can change its bytes. */
	bool arithmetic_matters;
	/* 0 for a model without state. */
	uint32_t warm_up_samples;
	/* The model packs if there are none. */
	struct qp_problems problems;
	struct qp_arena memory;
};

/* Fails, with the reason in `problems`, only if the file cannot be read as a model. */
bool qp_summary_open(const char *path, struct qp_summary *summary);
/* A new Jansson object. */
struct json_t *qp_summary_json(const struct qp_summary *summary);
void qp_summary_release(struct qp_summary *summary);

/*
 * A model's tensors and signature under the file's own indices, as a new Jansson object; or NULL
 * after adding one problem. Without `whole` it lists only the ports, and does not lower the model.
 */
struct json_t *qp_tensors_json(const char *path, struct qplug_packing packing, bool whole,
                               struct qp_problems *problems);

#endif
