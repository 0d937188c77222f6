#include "plugin/pack/manifest/outputs.h"

#include <errno.h>
#include <internal/manifest_keys.h>
#include <internal/output_kind.h>

#include "plugin/pack/manifest/detector.h"
#include "plugin/pack/manifest/labels/file.h"
#include "plugin/pack/support/files.h"

static const char *list_names(const struct qp_manifest_source *source)
{
	const char *names = "";

	for (int i = 0; i < source->graph->output_count; i++)
		names = qp_format(source->memory, "%s%s`%s`", names, i ? ", " : "",
		                  source->graph->outputs[i].name);
	return names;
}

/* If the text starts with an output's name and "=", moves it past them. Else gives NULL. */
static struct qplug_tensor *take_name(struct qplug_tensor *outputs, int count, const char **text)
{
	for (int i = 0; i < count; i++) {
		const size_t bytes = strlen(outputs[i].name);

		if (strncmp(*text, outputs[i].name, bytes) == 0 && (*text)[bytes] == '=') {
			*text += bytes + 1;
			return &outputs[i];
		}
	}
	return NULL;
}

/* The higher, the likelier that an option without a name means this output. */
static int likelihood(const struct qplug_tensor *output)
{
	if (output->detector)
		return 7;
	return 4 * qp_is_vector(output) + 2 * (output->activation == QPLUG_ACTIVATION_SOFTMAX) +
	       (output->elements > 1);
}

static bool attach(struct qp_label_file file, struct qplug_tensor *output,
                   const struct qp_manifest_source *source, struct qp_problems *problems)
{
	if (output->detector)
		return qp_object_labels_parse(file, output, source->memory, source->notes,
		                              problems);

	struct qp_problems unwanted = { 0 };
	/* One sigmoid takes one label as a tag, or two as a classifier. */
	const bool as_tag =
		qp_is_single_sigmoid(output) &&
		qp_labels_parse(file, 1, output, source->memory, source->notes, &unwanted);

	qp_problems_release(&unwanted);
	return as_tag || qp_labels_parse(file, qp_is_single_sigmoid(output) ? 2 : output->elements,
	                                 output, source->memory, source->notes, problems);
}

static bool is_part(const struct qplug_tensor *outputs, int index,
                    const struct qp_manifest_source *source)
{
	const struct qplug_model_info info = { .output_count = source->graph->output_count,
		                               .outputs = outputs };

	return qp_is_detector_part(&info, index);
}

/* Gives the labels to the likeliest output that they fit. Only that one's refusal is told. */
static bool attach_anywhere(struct qp_label_file file, struct qplug_tensor *outputs,
                            const struct qp_manifest_source *source)
{
	const int count = source->graph->output_count;
	struct qp_problems refusals = { 0 };
	struct qplug_tensor *chosen = NULL;

	for (int level = 7; !chosen && level >= 0; level--)
		for (int i = 0; !chosen && i < count; i++)
			if (likelihood(&outputs[i]) == level && !outputs[i].labels &&
			    !is_part(outputs, i, source) &&
			    attach(file, &outputs[i], source, &refusals))
				chosen = &outputs[i];
	if (!chosen)
		qp_problem(source->problems, "%s",
		           refusals.count ? refusals.lines[0]
		                          : "there are more label files than outputs");
	else if (count > 1 && !chosen->detector)
		qp_problem(source->notes,
		           "the labels of %s went to the output `%s`; --labels NAME=FILE chooses "
		           "among %s",
		           file.name, chosen->name, list_names(source));
	qp_problems_release(&refusals);
	return chosen != NULL;
}

static bool give_labels(const char *argument, bool named, struct qplug_tensor *outputs,
                        const struct qp_manifest_source *source)
{
	struct qplug_tensor *output = take_name(outputs, source->graph->output_count, &argument);
	struct qp_label_file file = { .name = argument };

	if (named != (output != NULL))
		return true;
	if (output && output->labels)
		return qp_problem(source->problems, "--labels names the output `%s` twice",
		                  output->name);
	file.data = qp_read_whole(file.name, QP_MAX_LABEL_BYTES, &file.bytes, source->memory);
	if (file.data)
		return output ? attach(file, output, source, source->problems)
		              : attach_anywhere(file, outputs, source);
	if (errno == EFBIG)
		return qp_problem(source->problems,
		                  "%s: is larger than %d MiB, the limit for labels", file.name,
		                  QP_MAX_LABEL_BYTES >> 20);
	if (errno == ENOENT && !output && strchr(file.name, '='))
		return qp_problem(source->problems,
		                  "%s: is no file, and names no output; they are %s", file.name,
		                  list_names(source));
	return qp_problem(source->problems, "%s: %s", file.name, strerror(errno));
}

static struct qplug_tensor *detector_among(struct qplug_tensor *outputs,
                                           const struct qp_manifest_source *source)
{
	for (int i = 0; i < source->graph->output_count; i++)
		if (outputs[i].detector)
			return &outputs[i];
	return NULL;
}

/* `output` is NULL if nothing says whose the labels are. */
static bool unzip_labels(const char *name, struct qplug_tensor *output,
                         struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	struct qp_label_file file = {
		.name = qp_format(source->memory, "the model's own %s (--labels replaces it)", name)
	};
	bool has_list = false;

	for (int i = 0; i < source->graph->output_count; i++)
		has_list |= (!output || output == &outputs[i]) &&
		            (qp_is_vector(&outputs[i]) || outputs[i].detector);
	if (!has_list) {
		qp_problem(source->notes, "the model's own labels were left out: their output is "
		                          "not one score for each class");
		return true;
	}
	file.data = qp_metadata_unzip(source->graph, name, QP_MAX_LABEL_BYTES, &file.bytes,
	                              source->memory);
	if (!file.data)
		return qp_problem(source->problems, "%s: is missing, damaged or too large",
		                  file.name);
	return output ? attach(file, output, source, source->problems)
	              : attach_anywhere(file, outputs, source);
}

static bool find_labels(struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	const struct qp_pack_options *options = source->options;
	const struct qp_embedded *embedded = source->embedded;

	/* Files with an output's name come first, so that the others cannot take their places. */
	for (int named = 1; named >= 0; named--)
		for (int i = 0; i < options->label_file_count; i++)
			if (!give_labels(options->label_files[i], named, outputs, source))
				return false;
	/* The labels in a model are for its own outputs. */
	if (options->label_file_count || source->graph->packing.until)
		return true;
	if (embedded->damaged)
		qp_problem(source->notes, "the model's metadata is damaged, and was left out");
	for (int i = 0; i < source->graph->output_count && i < QPLUG_ABI_MAX_BINDINGS; i++)
		if (embedded->label_files[i][0] &&
		    !unzip_labels(embedded->label_files[i],
		                  is_part(outputs, i, source) ? NULL : &outputs[i], outputs,
		                  source))
			return false;
	if (embedded->loose_label_file[0])
		return unzip_labels(embedded->loose_label_file, NULL, outputs, source);

	struct qplug_tensor *detector = detector_among(outputs, source);

	if (!detector || detector->labels)
		return true;
	if (embedded->value_label_file[0])
		return unzip_labels(embedded->value_label_file, detector, outputs, source);

	const struct qp_label_file description = qp_ultralytics_description(source);

	return !description.data || attach(description, detector, source, source->problems);
}

/* Boxes decide what labels fit, and labels what other kinds do, so this comes before and after. */
static bool give_kind(const char *argument, bool labelled, struct qplug_tensor *outputs,
                      const struct qp_manifest_source *source)
{
	const int count = source->graph->output_count;
	struct qplug_tensor *output = take_name(outputs, count, &argument);
	unsigned kind = 0;

	while (qp_kind_name(kind) && strcmp(qp_kind_name(kind), argument) != 0)
		kind++;
	if (!output && (kind == QPLUG_KIND_BOXES || kind == QPLUG_KIND_VALUES))
		output = detector_among(outputs, source);
	if (!qp_kind_name(kind) || (!output && count > 1 && !labelled))
		return qp_problem(
			source->problems,
			"--output %s: say which output is meant, as NAME=KIND; they are %s",
			argument, list_names(source));
	if (!output && count > 1)
		return true;
	output = output ? output : outputs;
	output->kind = kind;
	if (kind == QPLUG_KIND_BOXES)
		return output->detector ||
		       qp_detector_impose(output, (int)(output - outputs), source);
	output->detector = NULL;
	if (!labelled)
		return true;
	if (kind != QPLUG_KIND_VALUES && !qp_is_vector(output))
		return qp_problem(source->problems,
		                  "the output `%s` is not one list of scores, so it cannot be %s",
		                  output->name, argument);
	if (kind == QPLUG_KIND_CLASSES && output->elements == 1 &&
	    (!qp_is_single_sigmoid(output) || output->label_count == 1))
		return qp_problem(source->problems,
		                  "the output `%s` has one value, which stands for two classes "
		                  "only if it comes from a sigmoid, with two labels or none",
		                  output->name);
	if (kind != QPLUG_KIND_CLASSES && output->label_count > output->elements)
		return qp_problem(source->problems,
		                  "the output `%s` has one value, so as %s it takes one label",
		                  output->name, argument);
	return true;
}

bool qp_outputs_describe(struct qplug_model_info *info, struct qplug_tensor *outputs,
                         const struct qp_manifest_source *source)
{
	const struct qp_graph *graph = source->graph;

	for (int i = 0; i < graph->output_count; i++)
		outputs[i].activation = qp_output_activation(graph, i);
	qp_detectors_find(outputs, source);
	for (int i = 0; i < source->options->kind_count; i++)
		if (!give_kind(source->options->kinds[i], false, outputs, source))
			return false;
	if (!find_labels(outputs, source))
		return false;
	for (int i = 0; i < graph->output_count; i++)
		outputs[i].kind = qp_default_kind(&outputs[i]);
	for (int i = 0; i < source->options->kind_count; i++)
		if (!give_kind(source->options->kinds[i], true, outputs, source))
			return false;
	/* Every reader looks for the first output's labels at the top of the manifest. */
	if (outputs->labels && !outputs->detector && outputs->label_count == outputs->elements) {
		info->labels = outputs->labels;
		info->label_count = outputs->label_count;
		outputs->labels = NULL;
	}
	return true;
}
