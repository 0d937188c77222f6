/* The table of output kinds, and the public functions that ask it. */
#include "loader/answer/table.h"

#include "loader/answer/scores.h"

static const struct qp_output_kind *const kinds[] = {
	[QPLUG_KIND_VALUES] = &qp_values_kind, [QPLUG_KIND_CLASSES] = &qp_classes_kind,
	[QPLUG_KIND_TAGS] = &qp_tags_kind,     [QPLUG_KIND_BOXES] = &qp_boxes_kind,
	[QPLUG_KIND_EVENTS] = &qp_events_kind,
};

const struct qp_output_kind *qp_kind_of(const struct qplug_tensor *output)
{
	return kinds[output->kind];
}

enum qplug_kind qp_kind_number(const struct qp_output_kind *kind)
{
	enum qplug_kind number = QPLUG_KIND_VALUES;

	while (qplug_kind_traits(number) != &kind->traits)
		number++;
	return number;
}

const struct qplug_kind_traits *qplug_kind_traits(enum qplug_kind kind)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	return kind < sizeof kinds / sizeof *kinds ? &kinds[kind]->traits : NULL;
}

int qp_prominence(const struct qp_output_kind *kind, bool labelled)
{
	return 2 * kind->precedence + labelled;
}

static int prominence(const struct qplug_tensor *output)
{
	return qp_prominence(qp_kind_of(output), output->label_count);
}

size_t qplug_main_output(const struct qplug_model_info *info)
{
	size_t best = 0;

	for (size_t i = 1; i < info->output_count; i++)
		if (prominence(&info->outputs[i]) > prominence(&info->outputs[best]))
			best = i;
	return best;
}

void qplug_decode(const struct qplug_model_info *info, const struct qplug_buffer *outputs,
                  size_t output, struct qplug_findings *findings)
{
	const struct qp_output_kind *kind = qp_kind_of(&info->outputs[output]);

	findings->count = findings->passed = findings->tied = 0;
	if (kind->decode)
		kind->decode(info, outputs, output, findings);
}

bool qplug_is_classifier(const struct qplug_model_info *info)
{
	return info->outputs[0].kind == QPLUG_KIND_CLASSES;
}

size_t qplug_top(const struct qplug_model_info *info, const void *output, struct qplug_score *top,
                 size_t k)
{
	struct qplug_findings findings = { .scores = top, .capacity = k };

	if (qplug_is_classifier(info))
		qplug_decode(info, &(struct qplug_buffer){ .data = (void *)output }, 0, &findings);
	else
		qp_rank(&info->outputs[0], output, NAN, &findings);
	return findings.count;
}
