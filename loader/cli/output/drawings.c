#include "loader/cli/output/drawings.h"

#include "loader/source/buffers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lies_in(const char *folder, const char *input)
{
	char *inner = realpath(folder, NULL), *outer = realpath(input, NULL);
	const size_t length = outer ? strlen(outer) : 0;
	const bool inside = inner && outer && strncmp(inner, outer, length) == 0 &&
	                    (length == 1 || !inner[length] || inner[length] == '/');

	free(inner);
	free(outer);
	return inside;
}

static bool holds(const char *folder, const char *input)
{
	char *beside = qp_text("%s/%s", folder, basename(input));
	struct stat facts[2];
	const bool same = stat(input, &facts[0]) == 0 && stat(beside, &facts[1]) == 0 &&
	                  facts[0].st_dev == facts[1].st_dev && facts[0].st_ino == facts[1].st_ino;

	free(beside);
	return same;
}

int qp_drawings_open(struct qp_drawings *drawings, const struct qplug_model *model)
{
	const struct qplug_model_info *info = qplug_model_info(model);
	const struct qplug_source_options *source = &drawings->options->source;
	bool created;

	if (!drawings->folder)
		return 0;
	if (!info->outputs[qplug_main_output(info)].detector)
		return qp_fail(
			"%s: gives no boxes to draw; for FOMO, give the model with --output boxes",
			qplug_file_name(qplug_model_file(model)));
	if (qp_output_folder(drawings->folder, &created))
		return EXIT_FAILURE;
	for (size_t i = 0; i < source->input_count; i++) {
		drawings->holds_input |= holds(drawings->folder, source->inputs[i]);
		if (!lies_in(drawings->folder, source->inputs[i]))
			continue;
		if (created)
			rmdir(drawings->folder);
		return qp_fail("%s: lies in the input %s, where drawings would mix with the "
		               "pictures; choose another folder",
		               drawings->folder, source->inputs[i]);
	}
	drawings->names = qp_allocated(json_object());
	return 0;
}

/* Beside photo.jpg, a photo.png may well be the user's own. */
static bool is_taken(const struct qp_drawings *drawings, const char *path)
{
	return json_object_get(drawings->names, path) ||
	       (drawings->holds_input && access(path, F_OK) == 0);
}

/* "photo.png", "photo-2.png" for the next of that name, and "video-000007.png" for a frame. */
static char *name_drawing(struct qp_drawings *drawings, const struct qplug_sample *sample)
{
	const char *name = strcmp(sample->path, "-") ? basename(sample->path) : "frame";
	const int length =
		(int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
	char *stem = sample->numbered ? qp_text("%s/%.*s-%06" PRIu64, drawings->folder, length,
	                                        name, sample->number)
	                              : qp_text("%s/%.*s", drawings->folder, length, name);
	char *path = qp_text("%s.png", stem);
	/* The last number that each plain name was given. */
	json_int_t number = MAX(json_integer_value(json_object_get(drawings->names, path)), 1);
	char *plain = qp_text("%s", path);

	while (is_taken(drawings, path)) {
		free(path);
		path = qp_text("%s-%lld.png", stem, ++number);
	}
	/* One stream has no namesakes, and may be endless. */
	if (!sample->numbered || drawings->options->source.input_count > 1 ||
	    sample->path[sample->input_length]) {
		json_object_set_new_nocheck(drawings->names, path, json_integer(1));
		json_object_set_new_nocheck(drawings->names, plain, json_integer(number));
	}
	free(plain);
	free(stem);
	return path;
}

static int save(struct qp_drawings *drawings, const struct qplug_sample *sample,
                const struct qplug_pixels *drawn)
{
	char *path = name_drawing(drawings, sample);
	struct qp_output_file *file = qp_output_open(path);
	struct qplug_error error;
	int status = EXIT_FAILURE;

	if (file && qplug_pixels_write_png(drawn, qp_output_stream(file), &error)) {
		qp_fail("%s: %s", path, error.message);
		qp_output_discard(file);
	} else if (file) {
		status = qp_output_commit(file);
	}
	free(path);
	return status;
}

/* A picture file is decoded again, at its full size. A tensor is shown as the model saw it. */
static int draw(struct qp_drawings *drawings, const struct qplug_served *served, size_t index)
{
	const struct qplug_model_info *info = qplug_model_info(served->model);
	const struct qplug_source_options *source = &drawings->options->source;
	const struct qplug_sample *sample = &served->samples[index];
	const struct qplug_decode_options options = { .range = source->range };
	struct qplug_buffer outputs[QPLUG_ABI_MAX_BINDINGS], input;
	struct qplug_score scores[QPLUG_MAX_BOXES];
	struct qplug_box boxes[QPLUG_MAX_BOXES];
	struct qplug_findings findings = {
		scores, QPLUG_MAX_BOXES,        drawings->options->threshold,
		boxes,  .width = sample->width, .height = sample->height
	};
	struct qplug_pixels pixels = { 0 }, drawn = { 0 };
	const struct qplug_pixels frame = { sample->frame, sample->width, sample->height,
		                            .channels = source->frame_channels };
	struct qplug_error error;
	bool failed = false;

	qp_select_sample(outputs, served->io.outputs, info->outputs, info->output_count, index);
	qp_select_sample(&input, served->io.inputs, info->inputs, 1, index);
	/* A swap may have brought a model that has no boxes. */
	if (info->outputs[qplug_main_output(info)].detector)
		qplug_decode(info, outputs, qplug_main_output(info), &findings);
	if (!frame.data)
		failed = sample->width ? qplug_pixels_open(sample->path, &options, &pixels, &error)
		                       : qplug_pixels_from_input(info, input.data, &pixels, &error);
	failed = failed ||
	         qplug_pixels_draw(frame.data ? &frame : &pixels, &findings, &drawn, &error);

	const int status = failed ? qp_fail("%s", error.message) : save(drawings, sample, &drawn);

	qplug_pixels_free(&pixels);
	qplug_pixels_free(&drawn);
	return status;
}

int qp_drawings_write(struct qp_drawings *drawings, const struct qplug_served *served)
{
	int status = 0;

	for (size_t i = 0; drawings->folder && !status && i < served->count; i++)
		status = draw(drawings, served, i);
	return status;
}

void qp_drawings_close(struct qp_drawings *drawings)
{
	json_decref(drawings->names);
}
