#include "plugin/pack/manifest/outputs.h"

#include <internal/manifest_keys.h>
#include <internal/output_kind.h>

#include "plugin/pack/manifest/detector.h"
#include "plugin/pack/manifest/output_labels.h"
#include "plugin/pack/manifest/output_names.h"

/* Boxes decide what labels fit, and labels what other kinds do, so this comes before and after. */
static bool give_kind(const char *argument, bool labelled, struct qplug_tensor *outputs,
                      const struct qp_manifest_source *source)
{
	const int count = source->graph->output_count;
	struct qplug_tensor *output = qp_output_take_name(outputs, count, &argument);
	unsigned kind = 0;

	while (qp_kind_name(kind) && strcmp(qp_kind_name(kind), argument) != 0)
		kind++;
	if (!output && (kind == QPLUG_KIND_BOXES || kind == QPLUG_KIND_VALUES))
		output = qp_detector_among(outputs, source);
	if (!qp_kind_name(kind) || (!output && count > 1 && !labelled))
		return qp_problem(
			source->problems,
			"--output %s: say which output is meant, as NAME=KIND; they are %s",
			argument, qp_output_names(source));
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
	if (!qp_outputs_label(outputs, source))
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
