/*
 * The manifest's keys, and the members that hold them. The packer's writer and the loader's reader
 * both walk these tables. docs/plugin-format.md says what each key means.
 */
#ifndef QP_INTERNAL_MANIFEST_KEYS_H
#define QP_INTERNAL_MANIFEST_KEYS_H

#include <qplug/manifest.h>

#define QP_MAX_TENSOR_BYTES INT32_MAX
#define QP_MAX_DETECTOR_CLASSES 10000
/* An enum whose key is left out, until the reader has worked it out. */
#define QP_UNSTATED (-1)

struct qp_known_answer {
	uint32_t seed;
	uint32_t samples; /* 0 means 1 */
	const char *sha256;
	uint32_t batch; /* the samples that `infer` can take at once, or 0 */
};

struct qp_manifest {
	struct qplug_model_info info;
	const char *constants_sha256;
	struct qp_known_answer known_answer;
};

enum qp_key_type {
	QP_KEY_INTEGER, /* from `least` to `most` */
	QP_KEY_REAL,    /* a float */
	QP_KEY_TEXT,
	QP_KEY_SHA256,
	QP_KEY_CHOICE, /* a name, held as its number in an enum or a bool */
	QP_KEY_OBJECT, /* with `keys` of its own */
};

/* How a member holds the key's value. */
enum qp_key_storage {
	QP_KEY_IN_PLACE,
	QP_KEY_POINTER,
	QP_KEY_LIST,  /* a pointer to `count` items */
	QP_KEY_ARRAY, /* `count` items in place; an earlier key may have settled that count */
};

struct qp_member {
	size_t offset, bytes;
};

struct qp_key {
	const char *name; /* NULL ends a table */
	enum qp_key_type type;
	enum qp_key_storage storage;
	struct qp_member member, count;
	size_t item_bytes;

	int64_t least, most;
	const char *(*choice)(unsigned number); /* NULL past the last */
	const struct qp_key *keys;

	/* An optional key is left out when its member is NULL or `absent`, or its flag is false. */
	bool optional;
	int64_t absent;
	struct qp_member flag;
	/* The least format of a manifest with this key, which older readers would misuse. */
	int format;
};

#define QP_FIELD(type, name) (((struct type *)0)->name)
#define QP_MEMBER(type, name) { offsetof(struct type, name), sizeof(QP_FIELD(type, name)) }
#define QP_ONE(type, name)                                                                         \
	QP_KEY_IN_PLACE, QP_MEMBER(type, name), .item_bytes = sizeof(QP_FIELD(type, name))
#define QP_ITEMS(type, name) QP_MEMBER(type, name), .item_bytes = sizeof(*QP_FIELD(type, name))
#define QP_POINTER(type, name) QP_KEY_POINTER, QP_ITEMS(type, name)
#define QP_LIST(type, name, size) QP_KEY_LIST, QP_ITEMS(type, name), .count = QP_MEMBER(type, size)
#define QP_ARRAY(type, name, size)                                                                 \
	QP_KEY_ARRAY, QP_ITEMS(type, name), .count = QP_MEMBER(type, size)

/* The body of a `choice` function. */
#define QP_NAME_AMONG(number, ...)                                                                 \
	((number) < sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *)                       \
	         ? (const char *[]){ __VA_ARGS__ }[number]                                         \
	         : NULL)

static inline const char *qp_form_name(unsigned staged)
{
	return QP_NAME_AMONG(staged, "fused", "staged");
}

static inline const char *qp_layout_name(unsigned channels_first)
{
	return QP_NAME_AMONG(channels_first, "hwc", "chw");
}

static inline const char *qp_channel_order_name(unsigned bgr)
{
	return QP_NAME_AMONG(bgr, "rgb", "bgr");
}

static inline const char *qp_resize_name(unsigned resize)
{
	return QP_NAME_AMONG(resize, "crop", "squash", "pad");
}

static inline const char *qp_front_end_name(unsigned kind)
{
	return QP_NAME_AMONG(kind, "micro", "signal");
}

static inline const char *qp_kind_name(unsigned kind)
{
	return QP_NAME_AMONG(kind, "values", "classes", "tags", "boxes");
}

static inline const char *qp_box_layout_name(unsigned layout)
{
	return QP_NAME_AMONG(layout, "ssd", "yolov5", "yolov8", "fomo");
}

static inline const char *qp_box_unit_name(unsigned in_pixels)
{
	return QP_NAME_AMONG(in_pixels, "fractions", "pixels");
}

static inline const char *qp_activation_name(unsigned activation)
{
	return QP_NAME_AMONG(activation, "other", "softmax", "logistic");
}

static inline const char *qp_element_type_name(unsigned type)
{
	return qplug_type_traits(type) ? qplug_type_name(type) : NULL;
}

/* NOLINTBEGIN(bugprone-sizeof-expression): the size of a member that is a pointer is meant. */
/* clang-format off */

/* For any struct that starts with a struct qplug_tensor. */
#define QP_TENSOR_KEYS \
	{ "name", QP_KEY_TEXT, QP_ONE(qplug_tensor, name) }, \
	{ "type", QP_KEY_CHOICE, QP_ONE(qplug_tensor, type), .choice = qp_element_type_name }, \
	{ "shape", QP_KEY_INTEGER, QP_ARRAY(qplug_tensor, shape, rank), .most = INT32_MAX }, \
	{ "scale", QP_KEY_REAL, QP_ONE(qplug_tensor, scale) }, \
	{ "zero_point", QP_KEY_INTEGER, QP_ONE(qplug_tensor, zero_point), \
	  .least = INT32_MIN, .most = INT32_MAX }

static const struct qp_key qp_tensor_keys[] = { QP_TENSOR_KEYS, { 0 } };

static const struct qp_key qp_detector_keys[] = {
	{ "layout", QP_KEY_CHOICE, QP_ONE(qplug_detector, layout), .choice = qp_box_layout_name },
	{ "classes", QP_KEY_INTEGER, QP_ONE(qplug_detector, class_count),
	  .least = 1, .most = QP_MAX_DETECTOR_CLASSES },
	{ "width", QP_KEY_INTEGER, QP_ONE(qplug_detector, width), .least = 1, .most = INT32_MAX },
	{ "height", QP_KEY_INTEGER, QP_ONE(qplug_detector, height), .least = 1, .most = INT32_MAX },
	{ "unit", QP_KEY_CHOICE, QP_ONE(qplug_detector, in_pixels), .choice = qp_box_unit_name },
	{ "parts", QP_KEY_INTEGER, QP_ARRAY(qplug_detector, parts, part_count), .most = INT32_MAX },
	{ 0 },
};

static const struct qp_key qp_output_keys[] = {
	QP_TENSOR_KEYS,
	{ "kind", QP_KEY_CHOICE, QP_ONE(qplug_tensor, kind), .choice = qp_kind_name,
	  .optional = true, .absent = QP_UNSTATED },
	{ "activation", QP_KEY_CHOICE, QP_ONE(qplug_tensor, activation),
	  .choice = qp_activation_name, .optional = true, .absent = QP_UNSTATED },
	{ "labels", QP_KEY_TEXT, QP_LIST(qplug_tensor, labels, label_count), .optional = true },
	{ "label_ids", QP_KEY_TEXT, QP_LIST(qplug_tensor, label_ids, label_count), .optional = true },
	{ "detector", QP_KEY_OBJECT, QP_POINTER(qplug_tensor, detector), .keys = qp_detector_keys,
	  .optional = true },
	{ 0 },
};

static const struct qp_key qp_picture_keys[] = {
	{ "width", QP_KEY_INTEGER, QP_ONE(qplug_picture, width), .least = 1, .most = INT32_MAX },
	{ "height", QP_KEY_INTEGER, QP_ONE(qplug_picture, height), .least = 1, .most = INT32_MAX },
	{ "channels", QP_KEY_INTEGER, QP_ONE(qplug_picture, channels), .least = 1, .most = 3 },
	{ "layout", QP_KEY_CHOICE, QP_ONE(qplug_picture, channels_first), .choice = qp_layout_name },
	{ "resize", QP_KEY_CHOICE, QP_ONE(qplug_picture, resize), .choice = qp_resize_name },
	{ "mean", QP_KEY_REAL, QP_ARRAY(qplug_picture, mean, channels),
	  .optional = true, .flag = QP_MEMBER(qplug_picture, normalized) },
	{ "std", QP_KEY_REAL, QP_ARRAY(qplug_picture, std, channels),
	  .optional = true, .flag = QP_MEMBER(qplug_picture, normalized) },
	{ "order", QP_KEY_CHOICE, QP_ONE(qplug_picture, bgr), .choice = qp_channel_order_name,
	  .optional = true, .format = 2 },
	{ "pad", QP_KEY_INTEGER, QP_ONE(qplug_picture, pad_shade), .most = UINT8_MAX,
	  .optional = true, .format = 2 },
	{ 0 },
};

static const struct qp_key qp_sound_keys[] = {
	{ "front_end", QP_KEY_CHOICE, QP_ONE(qplug_sound, front_end), .choice = qp_front_end_name },
	{ "step_ms", QP_KEY_INTEGER, QP_ONE(qplug_sound, step_ms),
	  .least = 1, .most = QPLUG_MAX_SOUND_STEP_MS },
	{ "wake_word", QP_KEY_TEXT, QP_ONE(qplug_sound, wake_word), .optional = true },
	{ "cutoff", QP_KEY_REAL, QP_ONE(qplug_sound, cutoff), .optional = true },
	{ "window", QP_KEY_INTEGER, QP_ONE(qplug_sound, window), .most = QPLUG_MAX_WAKE_WINDOW,
	  .optional = true },
	{ 0 },
};

static const struct qp_key qp_step_keys[] = {
	{ "export", QP_KEY_TEXT, QP_ONE(qplug_step, export_name) },
	{ "operators", QP_KEY_TEXT, QP_LIST(qplug_step, operators, operator_count) },
	{ "shape", QP_KEY_INTEGER, QP_ARRAY(qplug_step, shape, rank), .most = INT32_MAX },
	{ "macs", QP_KEY_INTEGER, QP_ONE(qplug_step, macs), .most = INT64_MAX },
	{ "rows", QP_KEY_INTEGER, QP_ONE(qplug_step, rows), .most = UINT32_MAX },
	{ 0 },
};

static const struct qp_key qp_stage_tensor_keys[] = {
	QP_TENSOR_KEYS,
	{ "binding", QP_KEY_INTEGER, QP_ONE(qplug_stage_tensor, binding), .most = INT32_MAX },
	{ "offset", QP_KEY_INTEGER, QP_ONE(qplug_stage_tensor, offset), .most = INT32_MAX },
	{ "index", QP_KEY_INTEGER, QP_ONE(qplug_stage_tensor, index), .most = INT32_MAX,
	  .optional = true, .absent = -1 },
	{ 0 },
};

static const struct qp_key qp_stage_keys[] = {
	{ "export", QP_KEY_TEXT, QP_ONE(qplug_stage, export_name) },
	{ "constants", QP_KEY_INTEGER, QP_LIST(qplug_stage, constants, constant_count),
	  .least = INT32_MIN, .most = UINT32_MAX },
	{ "operator", QP_KEY_INTEGER, QP_ONE(qplug_stage, operator_index),
	  .least = -1, .most = INT32_MAX },
	{ "kind", QP_KEY_TEXT, QP_ONE(qplug_stage, kind) },
	{ "role", QP_KEY_TEXT, QP_ONE(qplug_stage, role) },
	{ "tensors", QP_KEY_OBJECT, QP_LIST(qplug_stage, tensors, tensor_count),
	  .keys = qp_stage_tensor_keys },
	{ 0 },
};

static const struct qp_key qp_model_tensor_keys[] = {
	QP_TENSOR_KEYS,
	{ "index", QP_KEY_INTEGER, QP_ONE(qplug_model_tensor, index),
	  .most = QPLUG_MAX_MODEL_TENSORS - 1 },
	{ "operator", QP_KEY_INTEGER, QP_ONE(qplug_model_tensor, operator_index), .most = INT32_MAX,
	  .optional = true, .absent = -1 },
	{ "kind", QP_KEY_TEXT, QP_ONE(qplug_model_tensor, kind) },
	{ "reads", QP_KEY_INTEGER, QP_LIST(qplug_model_tensor, reads, read_count),
	  .most = QPLUG_MAX_MODEL_TENSORS - 1, .optional = true },
	{ "storage", QP_KEY_INTEGER, QP_ONE(qplug_model_tensor, storage),
	  .most = QPLUG_MAX_MODEL_TENSORS - 1, .optional = true, .absent = -1 },
	{ "bias_misfit", QP_KEY_REAL, QP_ONE(qplug_model_tensor, bias_misfit), .optional = true },
	{ 0 },
};

static const struct qp_key qp_known_answer_keys[] = {
	{ "seed", QP_KEY_INTEGER, QP_ONE(qp_known_answer, seed), .most = UINT32_MAX },
	{ "samples", QP_KEY_INTEGER, QP_ONE(qp_known_answer, samples), .most = UINT16_MAX,
	  .optional = true, .format = 2 },
	{ "sha256", QP_KEY_SHA256, QP_ONE(qp_known_answer, sha256) },
	{ "batch", QP_KEY_INTEGER, QP_ONE(qp_known_answer, batch), .most = UINT8_MAX, .optional = true },
	{ 0 },
};

/* All but `format`, which comes first. */
static const struct qp_key qp_manifest_keys[] = {
	{ "name", QP_KEY_TEXT, QP_ONE(qp_manifest, info.name) },
	{ "form", QP_KEY_CHOICE, QP_ONE(qp_manifest, info.staged), .choice = qp_form_name },
	{ "source_sha256", QP_KEY_SHA256, QP_ONE(qp_manifest, info.source_sha256) },
	{ "arithmetic", QP_KEY_TEXT, QP_ONE(qp_manifest, info.packing.arithmetic),
	  .optional = true },
	{ "signature", QP_KEY_TEXT, QP_ONE(qp_manifest, info.packing.signature), .optional = true },
	{ "until", QP_KEY_TEXT, QP_ONE(qp_manifest, info.packing.until), .optional = true },
	{ "shapes", QP_KEY_TEXT, QP_LIST(qp_manifest, info.packing.shapes, info.packing.shape_count),
	  .optional = true },
	{ "inputs", QP_KEY_OBJECT, QP_LIST(qp_manifest, info.inputs, info.input_count),
	  .keys = qp_tensor_keys },
	{ "outputs", QP_KEY_OBJECT, QP_LIST(qp_manifest, info.outputs, info.output_count),
	  .keys = qp_output_keys },
	{ "labels", QP_KEY_TEXT, QP_LIST(qp_manifest, info.labels, info.label_count),
	  .optional = true },
	{ "picture", QP_KEY_OBJECT, QP_POINTER(qp_manifest, info.picture), .keys = qp_picture_keys,
	  .optional = true },
	{ "no_picture", QP_KEY_TEXT, QP_ONE(qp_manifest, info.no_picture), .optional = true },
	{ "sound", QP_KEY_OBJECT, QP_POINTER(qp_manifest, info.sound), .keys = qp_sound_keys,
	  .optional = true },
	{ "scratch_bytes", QP_KEY_INTEGER, QP_ONE(qp_manifest, info.scratch_bytes),
	  .most = QP_MAX_TENSOR_BYTES },
	{ "state_bytes", QP_KEY_INTEGER, QP_ONE(qp_manifest, info.state_bytes),
	  .most = QP_MAX_TENSOR_BYTES, .optional = true, .format = 2 },
	{ "warm_up_samples", QP_KEY_INTEGER, QP_ONE(qp_manifest, info.warm_up_samples),
	  .most = INT32_MAX, .optional = true },
	{ "isas", QP_KEY_TEXT, QP_LIST(qp_manifest, info.isas, info.isa_count) },
	{ "steps", QP_KEY_OBJECT, QP_LIST(qp_manifest, info.steps, info.step_count),
	  .keys = qp_step_keys, .optional = true },
	{ "stages", QP_KEY_OBJECT, QP_LIST(qp_manifest, info.stages, info.stage_count),
	  .keys = qp_stage_keys, .optional = true },
	{ "tensors", QP_KEY_OBJECT, QP_LIST(qp_manifest, info.tensors, info.tensor_count),
	  .keys = qp_model_tensor_keys, .optional = true },
	{ "other_arithmetic", QP_KEY_TEXT, QP_ONE(qp_manifest, info.other_arithmetic),
	  .optional = true },
	{ "constants_sha256", QP_KEY_SHA256, QP_ONE(qp_manifest, constants_sha256) },
	{ "known_answer", QP_KEY_OBJECT, QP_ONE(qp_manifest, known_answer),
	  .keys = qp_known_answer_keys },
	{ 0 },
};

/* clang-format on */
/* NOLINTEND(bugprone-sizeof-expression) */

/* A member of up to 8 bytes, as unsigned. Every host is little-endian. */
static inline uint64_t qp_member_load(const void *object, struct qp_member member)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)object + member.offset, member.bytes);
	return value;
}

static inline void qp_member_store(void *object, struct qp_member member, uint64_t value)
{
	memcpy((char *)object + member.offset, &value, member.bytes);
}

#endif
