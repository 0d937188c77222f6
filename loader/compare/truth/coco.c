/* A picture's true boxes, from a file in COCO's format. */
#include "loader/compare/truth/listing.h"

#include <internal/text_file.h>
#include <math.h>

#define REFUSE(truth, error, ...)                                                                  \
	QP_FAIL(error, QPLUG_ERROR_DAMAGED, (truth)->listing.name, __VA_ARGS__)

enum {
	MAX_BYTES = 128 << 20
};

struct coco_truth {
	struct qplug_truth base;
	struct qp_listing listing; /* Each row has the `image`, and its `annotations`. */
	json_t *rows, *categories; /* by ID */
};

struct id_text {
	char text[256];
};

/* Tools write one ID as 7, 7.0 or "7". Empty for what is none of these. */
static struct id_text id_text(const json_t *object, const char *key)
{
	const json_t *id = json_object_get(object, key);
	struct id_text result = { "" };

	if (json_is_integer(id))
		snprintf(result.text, sizeof result.text, "%lld", json_integer_value(id));
	else if (json_is_real(id) && json_real_value(id) == round(json_real_value(id)))
		snprintf(result.text, sizeof result.text, "%.0f", json_real_value(id));
	else if (json_is_string(id) && json_string_length(id) < sizeof result.text)
		memcpy(result.text, json_string_value(id), json_string_length(id));
	return result;
}

static enum qplug_status read_categories(struct coco_truth *truth, const json_t *list,
                                         struct qplug_error *error)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const struct id_text id = id_text(json_array_get(list, i), "id");
		const struct id_text name = id_text(json_array_get(list, i), "name");
		const char *earlier = json_string_value(
			json_object_get(json_object_get(truth->categories, id.text), "name"));

		if (!*id.text || !*name.text || (earlier && strcmp(earlier, name.text) != 0))
			return REFUSE(truth, error,
			              "category %zu needs a `name`, and an `id` of its own", i + 1);
		if (json_object_set_new(truth->categories, id.text,
		                        json_pack("{ss}", "name", name.text)))
			return QP_NO_MEMORY(error, truth->listing.name);
	}
	return QPLUG_OK;
}

static enum qplug_status read_images(struct coco_truth *truth, const json_t *list,
                                     struct qplug_error *error)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *image = json_array_get(list, i);
		const struct id_text id = id_text(image, "id");
		const char *file = json_string_value(json_object_get(image, "file_name"));

		if (!*id.text || !file || json_object_get(truth->rows, id.text))
			return REFUSE(truth, error,
			              "image %zu needs a `file_name`, and an `id` of its own",
			              i + 1);

		json_t *row = qp_listing_add(&truth->listing, file,
		                             json_pack("{sO s[]}", "image", image, "annotations"));

		if (json_object_set(truth->rows, id.text, row))
			return QP_NO_MEMORY(error, truth->listing.name);
		if (json_object_get(row, "image") != image)
			return REFUSE(truth, error, "two images have the name '%s'; keep one",
			              file);
	}
	return QPLUG_OK;
}

static bool read_object(json_t *annotation, struct qplug_object *object)
{
	const json_t *crowd = json_object_get(annotation, "iscrowd");
	struct qplug_box *box = &object->box;

	*object = (struct qplug_object){ .crowd = json_is_true(crowd) ||
		                                  json_number_value(crowd) != 0 };
	return (!crowd || json_is_null(crowd) || json_is_boolean(crowd) || json_is_number(crowd)) &&
	       !json_unpack(annotation, "{s[FFFF!]}", "bbox", &box->x, &box->y, &box->width,
	                    &box->height) &&
	       box->width >= 0 && box->height >= 0 &&
	       fabs(box->x) + fabs(box->y) + box->width + box->height <= UINT32_MAX;
}

static enum qplug_status read_annotations(struct coco_truth *truth, const json_t *list,
                                          struct qplug_error *error)
{
	bool in_pixels = !json_array_size(list);

	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *annotation = json_array_get(list, i);
		json_t *row = json_object_get(truth->rows, id_text(annotation, "image_id").text);
		json_t *category =
			json_object_get(truth->categories, id_text(annotation, "category_id").text);
		struct qplug_object object;

		if (!row || !category)
			return REFUSE(truth, error,
			              "annotation %zu has no `%s_id` that the file lists", i + 1,
			              row ? "category" : "image");
		if (!read_object(annotation, &object))
			return REFUSE(truth, error,
			              "annotation %zu needs a `bbox` of four numbers (x, y, width "
			              "and height), and an `iscrowd` of 0 or 1 if any",
			              i + 1);
		if (json_array_append(json_object_get(row, "annotations"), annotation) ||
		    json_object_set_new(category, "used", json_true()))
			return QP_NO_MEMORY(error, truth->listing.name);
		in_pixels |= fmax(object.box.width, object.box.height) > 1;
	}
	return in_pixels ? QPLUG_OK
	                 : REFUSE(truth, error,
	                          "no box is larger than 1; give them in pixels, not in fractions");
}

static enum qplug_status read_file(struct coco_truth *truth, const char *text,
                                   struct qplug_error *error)
{
	json_error_t syntax;
	json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
	const json_t *categories = json_object_get(root, "categories"),
		     *images = json_object_get(root, "images");
	const json_t *annotations = json_object_get(root, "annotations");
	enum qplug_status status = QPLUG_OK;

	if (!root)
		status = REFUSE(truth, error, "is not JSON at line %d: %s", syntax.line,
		                syntax.text);
	else if (!json_is_array(categories) || !json_is_array(images) ||
	         !json_is_array(annotations))
		status = REFUSE(truth, error,
		                "is not COCO's format, with lists of `images`, `annotations` and "
		                "`categories`");
	if (!status)
		status = read_categories(truth, categories, error);
	if (!status)
		status = read_images(truth, images, error);
	if (!status)
		status = read_annotations(truth, annotations, error);
	json_decref(root);
	return status;
}

/* The pictures may have been resized since they were annotated, but not reshaped or turned. */
static enum qplug_status find_scales(const struct coco_truth *truth, const json_t *image,
                                     const char *path, struct qplug_pair *pair, double scales[2],
                                     struct qplug_error *error)
{
	const double width = strtod(id_text(image, "width").text, NULL),
		     height = strtod(id_text(image, "height").text, NULL);

	scales[0] = scales[1] = 1;
	if (!(width >= 1 && height >= 1 && width <= UINT32_MAX && height <= UINT32_MAX))
		return QPLUG_OK;
	if (!pair->width) {
		pair->width = (uint32_t)width;
		pair->height = (uint32_t)height;
	}
	scales[0] = pair->width / width;
	scales[1] = pair->height / height;
	if (fabs(scales[0] / scales[1] - 1) > 1.0 / pair->width + 1.0 / pair->height)
		return REFUSE(truth, error,
		              "says that %s is %.0fx%.0f, but upright it is %ux%u; annotate the "
		              "pictures as they are shown",
		              path, width, height, pair->width, pair->height);
	return QPLUG_OK;
}

/* Orders as the IDs do, by the first eight bytes of one that is text. */
static uint64_t order_of(const json_t *image)
{
	const json_t *id = json_object_get(image, "id");
	uint64_t order;

	if (json_is_integer(id))
		return (uint64_t)json_integer_value(id);
	memcpy(&order, id_text(image, "id").text, sizeof order);
	return __builtin_bswap64(order);
}

static enum qplug_status find_boxes(struct qplug_truth *base, const struct qplug_tally *tally,
                                    const struct qplug_sample *sample, struct qplug_pair *pair,
                                    struct qplug_error *error)
{
	struct coco_truth *truth = (struct coco_truth *)base;
	const json_t *row;
	double scales[2];
	enum qplug_status status = qp_listing_find(&truth->listing, sample, &row, error);

	if (status || !row)
		return status;

	const json_t *image = json_object_get(row, "image"),
		     *annotations = json_object_get(row, "annotations");

	pair->labelled = true;
	pair->id = order_of(image);
	status = find_scales(truth, image, sample->path, pair, scales, error);
	for (size_t i = 0; !status && i < json_array_size(annotations); i++) {
		json_t *annotation = json_array_get(annotations, i);
		const json_t *category =
			json_object_get(truth->categories, id_text(annotation, "category_id").text);
		struct qplug_object object;

		read_object(annotation, &object);
		object.box = (struct qplug_box){ object.box.x * scales[0], object.box.y * scales[1],
			                         object.box.width * scales[0],
			                         object.box.height * scales[1] };
		status = qp_truth_add_box(base, tally, truth->listing.name,
		                          id_text(category, "name").text, object, pair, error);
	}
	return status;
}

static void survey(struct qplug_truth *base, const struct qplug_source_options *inputs,
                   struct qp_misnamings *misnamings)
{
	struct coco_truth *truth = (struct coco_truth *)base;
	const json_t *category;
	const char *id;

	(void)inputs;
	json_object_foreach(truth->categories, id, category) {
		if (json_object_get(category, "used"))
			qp_misnamings_add(misnamings, truth->listing.name,
			                  id_text(category, "name").text);
	}
}

static void warn(const struct qplug_truth *base, const struct qplug_log *log)
{
	qp_listing_warn(&((const struct coco_truth *)base)->listing, "lists no image", log);
}

static void close_truth(struct qplug_truth *base)
{
	struct coco_truth *truth = (struct coco_truth *)base;

	json_decref(truth->rows);
	json_decref(truth->categories);
	qp_listing_close(&truth->listing);
	free(truth);
}

enum qplug_status qplug_truth_from_coco(const char *name, const void *bytes, size_t size,
                                        struct qplug_truth **truth, struct qplug_error *error)
{
	static const struct qp_truth_form form = {
		.remedy = "name the categories as the models' labels are, or remove their boxes",
		.find_boxes = find_boxes,
		.survey = survey,
		.warn = warn,
		.close = close_truth,
	};

	*truth = NULL;
	if (size > MAX_BYTES)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "is larger than %d MiB, the limit for a COCO file", MAX_BYTES >> 20);

	struct coco_truth *opened = calloc(1, sizeof *opened);

	if (!opened)
		return QP_NO_MEMORY(error, name);

	const struct qp_decoded_text file = qp_text_file_decode(bytes, size);
	enum qplug_status status;

	opened->rows = json_object();
	opened->categories = json_object();
	if (!qp_listing_open(&opened->listing, name) || !opened->rows || !opened->categories)
		status = QP_NO_MEMORY(error, name);
	else
		status = file.text ? read_file(opened, file.text, error)
		                   : REFUSE(opened, error, "%s", file.problem);
	free(file.text);
	opened->base = (struct qplug_truth){ &form, .name = opened->listing.name };
	if (status)
		close_truth(&opened->base);
	else
		*truth = &opened->base;
	return status;
}
