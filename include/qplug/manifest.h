/* What a model takes and gives: its manifest, checked. */
#ifndef QPLUG_MANIFEST_H
#define QPLUG_MANIFEST_H

#include <qplug/tensor.h>

QPLUG_BEGIN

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
	bool bgr;          /* the input's channels are B, G, R; mean and std follow that order */
	uint8_t pad_shade; /* the grey of QPLUG_RESIZE_PAD's bars */
};

#define QPLUG_SOUND_RATE 16000
#define QPLUG_SOUND_CHANNELS 40 /* features for each frame of 30 ms */
#define QPLUG_MAX_SOUND_STEP_MS 30
#define QPLUG_MAX_WAKE_WINDOW 1000

/* TFLite Micro has its audio front end twice, with weights that are rounded differently. */
enum qplug_front_end_kind {
	QPLUG_FRONT_END_MICRO,  /* the library that ESPHome uses */
	QPLUG_FRONT_END_SIGNAL, /* the operators of micro_speech's preprocessor */
};

/* How sound becomes the model's only input: whole frames of features, as int8 or float32. */
struct qplug_sound {
	enum qplug_front_end_kind front_end;
	uint32_t step_ms; /* from one frame to the next */
	/* If not NULL, it is heard when the mean of the last `window` scores passes `cutoff`. */
	const char *wake_word;
	float cutoff;
	uint32_t window;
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
	uint64_t reserved[2];
};

struct qplug_stage_tensor {
	struct qplug_tensor tensor;
	uint32_t binding;
	size_t offset;
	int32_t index; /* in the source model; -1 if it has no such tensor */
	/* The model has it as uint8: each of its values there is the int8 here plus 128. */
	bool is_uint8;
	uint64_t reserved[2];
};

#define QPLUG_MAX_MODEL_TENSORS 65536

/* A tensor of the source model that is no constant: an input, or an operator's result. */
struct qplug_model_tensor {
	struct qplug_tensor tensor; /* in the model's own type */
	int32_t index;
	int32_t operator_index; /* -1 for an input */
	const char *kind;       /* the operator's name */
	/* The indices of the operator's operands, in order, without the constants. */
	size_t read_count;
	const int32_t *reads;
	int32_t storage; /* for a reshape, the tensor whose bytes it has; else -1 */
	/* The bias's scale over the input's times the weights', if that is not 1; else 0. */
	float bias_misfit;
	uint64_t reserved[2];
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
	uint64_t reserved[2];
};

/* The options of `qplug pack` that decide what the plugin computes. Each text may be NULL. */
struct qplug_packing {
	const char *arithmetic, *signature, *until;
	size_t shape_count;
	const char *const *shapes;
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
	/* What a stream carries from one sample to the next; 0 for a model without state. */
	size_t state_bytes;
	/* After this many samples, a fresh state answers as an old one does, or nearly so. */
	uint32_t warm_up_samples;
	struct qplug_packing packing;
	const struct qplug_sound *sound; /* or NULL */
	/* Of a staged plugin that lists them: the inputs, then results in running order. */
	size_t tensor_count;
	const struct qplug_model_tensor *tensors;
	/* Likewise: the other arithmetic's name, if it gives any layer another multiplier. */
	const char *other_arithmetic;
	/* In no manifest. If set, a picture gives the real values that it would give this input. */
	const struct qplug_tensor *twin_input;
};

QPLUG_END

#endif
