/* Running a library that `qplug pack` made: tensors in, tensors out. */
#ifndef QPLUG_MODEL_H
#define QPLUG_MODEL_H

#include <qplug/library.h>
#include <qplug/manifest.h>

QPLUG_BEGIN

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
 * rows of each step. A model with state is refused, here and in a trace: see <qplug/stream.h>.
 */
enum qplug_status qplug_model_run(struct qplug_model *model, const struct qplug_io *io,
                                  struct qplug_error *error);

/*
 * Told of each step or stage as it ends. data[i] holds a stage's tensors[i], at any alignment,
 * until the observer returns; for a step data is NULL. Later stages read what the observer leaves
 * there. Returning false ends the run, with QPLUG_OK.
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

/*
 * Whether `model` reads raw inputs, or gives raw outputs, just as `other` does: the same types,
 * shapes, order and quantization, and for outputs the same numbering of classes. If not, the error
 * names the first difference, and calls the two by these names.
 */
enum qplug_status qplug_inputs_match(const char *name, const struct qplug_model_info *model,
                                     const char *other_name, const struct qplug_model_info *other,
                                     struct qplug_error *error);
enum qplug_status qplug_outputs_match(const char *name, const struct qplug_model_info *model,
                                      const char *other_name, const struct qplug_model_info *other,
                                      struct qplug_error *error);

QPLUG_END

#endif
