#include "plugin/pack/manifest/output_labels.h"

#include <errno.h>
#include <internal/manifest_keys.h>
#include <internal/output_kind.h>

#include "plugin/pack/manifest/detector.h"
#include "plugin/pack/manifest/output_names.h"
#include "plugin/pack/support/files.h"

enum {
	LIKELIEST = 7
};

/* The higher, the likelier that an option without a name means this output. */
static int likelihood(const struct qplug_tensor *output)
{
	if (output->detector)
		return LIKELIEST;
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
                            const struct qp_manifest_source *source, struct qp_problems *problems)
{
	const int count = source->graph->output_count;
	struct qp_problems refusals = { 0 };
	struct qplug_tensor *chosen = NULL;

	for (int level = LIKELIEST; !chosen && level >= 0; level--)
		for (int i = 0; !chosen && i < count; i++)
			if (likelihood(&outputs[i]) == level && !outputs[i].labels &&
			    !is_part(outputs, i, source) &&
			    attach(file, &outputs[i], source, &refusals))
				chosen = &outputs[i];
	if (!chosen)
		qp_problem(problems, "%s",
		           refusals.count ? refusals.lines[0]
		                          : "there are more label files than outputs");
	else if (count > 1 && !chosen->detector)
		qp_problem(source->notes,
		           "the labels of %s went to the output `%s`; --labels NAME=FILE chooses "
		           "among %s",
		           file.name, chosen->name, qp_output_names(source));
	qp_problems_release(&refusals);
	return chosen != NULL;
}

static bool give_labels(const char *argument, bool named, struct qplug_tensor *outputs,
                        const struct qp_manifest_source *source)
{
	struct qplug_tensor *output =
		qp_output_take_name(outputs, source->graph->output_count, &argument);
	struct qp_label_file file = { .name = argument };

	if (named != (output != NULL))
		return true;
	if (output && output->labels)
		return qp_problem(source->problems, "--labels names the output `%s` twice",
		                  output->name);
	file.data = qp_read_whole(file.name, QP_MAX_LABEL_BYTES, &file.bytes, source->memory);
	if (file.data)
		return output ? attach(file, output, source, source->problems)
		              : attach_anywhere(file, outputs, source, source->problems);
	if (errno == EFBIG)
		return qp_problem(source->problems,
		                  "%s: is larger than %d MiB, the limit for labels", file.name,
		                  QP_MAX_LABEL_BYTES >> 20);
	if (errno == ENOENT && !output && strchr(file.name, '='))
		return qp_problem(source->problems,
		                  "%s: is no file, and names no output; they are %s", file.name,
		                  qp_output_names(source));
	return qp_problem(source->problems, "%s: %s", file.name, strerror(errno));
}

static bool takes_labels(const struct qplug_tensor *outputs, int count)
{
	for (int i = 0; i < count; i++)
		if (qp_is_vector(&outputs[i]) || outputs[i].detector)
			return true;
	return false;
}

/*
 * Published models often name the wrong file or the wrong output, and their users cannot mend that.
 * `output` is NULL if nothing says whose the labels are.
 */
static void try_own_labels(struct qp_label_file file, struct qplug_tensor *output,
                           struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	struct qp_problems refusals = { 0 };

	if (!(output ? takes_labels(output, 1)
	             : takes_labels(outputs, source->graph->output_count)))
		qp_problem(&refusals, "%s: its output is not one score for each class", file.name);
	else if (!file.data)
		qp_problem(&refusals, "%s: is missing, damaged or too large", file.name);
	else if (output)
		attach(file, output, source, &refusals);
	else
		attach_anywhere(file, outputs, source, &refusals);
	/* What follows a refusal's semicolon is advice on editing the file. */
	if (refusals.count)
		qp_problem(source->notes, "%.*s; it was left out, and --labels gives others",
		           (int)strcspn(refusals.lines[0], ";"), refusals.lines[0]);
	qp_problems_release(&refusals);
}

static struct qp_label_file unzip_labels(const char *name, const struct qp_manifest_source *source)
{
	struct qp_label_file file = { .name = qp_format(source->memory, "the model's own %s",
		                                        name) };

	file.data = qp_metadata_unzip(source->graph, name, QP_MAX_LABEL_BYTES, &file.bytes,
	                              source->memory);
	return file;
}

static void give_own_labels(struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	const struct qp_embedded *embedded = source->embedded;
	struct qplug_tensor *detector = qp_detector_among(outputs, source);

	if (embedded->damaged)
		qp_problem(source->notes, "the model's metadata is damaged, and was left out");
	for (int i = 0; i < source->graph->output_count && i < QPLUG_ABI_MAX_BINDINGS; i++)
		if (embedded->label_files[i][0])
			try_own_labels(unzip_labels(embedded->label_files[i], source),
			               is_part(outputs, i, source) ? detector : &outputs[i],
			               outputs, source);
	if (embedded->loose_label_file[0])
		try_own_labels(unzip_labels(embedded->loose_label_file, source), NULL, outputs,
		               source);
	if (!detector || detector->labels)
		return;

	const struct qp_label_file file = embedded->value_label_file[0]
	                                          ? unzip_labels(embedded->value_label_file, source)
	                                          : qp_ultralytics_description(source);

	if (file.data || embedded->value_label_file[0])
		try_own_labels(file, detector, outputs, source);
}

bool qp_outputs_label(struct qplug_tensor *outputs, const struct qp_manifest_source *source)
{
	const struct qp_pack_options *options = source->options;

	/* Files with an output's name come first, so that the others cannot take their places. */
	for (int named = 1; named >= 0; named--)
		for (int i = 0; i < options->label_file_count; i++)
			if (!give_labels(options->label_files[i], named, outputs, source))
				return false;
	/* The labels in a model are for its own outputs. */
	if (!options->label_file_count && !source->graph->packing.until)
		give_own_labels(outputs, source);
	return true;
}
