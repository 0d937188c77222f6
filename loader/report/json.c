#include "loader/report/report.h"
#include "loader/source/source.h"

#include <internal/text.h>
#include <math.h>

static json_t *estimate(struct qplug_estimate e)
{
	return json_pack("{so so so}", "value", qp_json_number(e.value), "low",
	                 qp_json_number(e.low), "high", qp_json_number(e.high));
}

static void set_for_side(json_t **object, int side, const char *key, json_t *value)
{
	qp_json_set(object, qp_say("%c_%s", 'a' + side, key).text, value);
}

static json_t *class_json(const struct qplug_tally *tally, size_t index)
{
	struct qplug_tally_class class;

	qplug_tally_class(tally, index, &class);
	return json_pack("{so ss?}", "index", qp_json_count(index), "label", class.label);
}

static json_t *differing_json(const struct qplug_tally *tally, uint64_t differing)
{
	json_t *list = json_array();
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++)
		if (differing >> i & 1)
			qp_json_append(&list, json_string(output.names[0]));
	return list;
}

static json_t *lone_objects_json(const struct qplug_tally *tally, const struct qplug_pair *pair,
                                 unsigned side)
{
	struct qplug_object objects[QPLUG_MAX_BOXES];
	const size_t found = qplug_tally_objects(tally, pair, side, objects);
	json_t *list = json_array();

	for (const struct qplug_object *object = objects; object < objects + found; object++) {
		if (!object->alone)
			continue;

		json_t *row = class_json(tally, object->index);

		qp_json_set(&row, "score", qp_json_number(object->score));
		if (object->time > 0)
			qp_json_set(&row, "time", qp_json_number(object->time));
		else
			qp_json_set(&row, "box",
			            json_pack("[ffff]", object->box.x, object->box.y,
			                      object->box.width, object->box.height));
		qp_json_append(&list, row);
	}
	return list;
}

bool qp_write_disagreement(FILE *out, const struct qplug_comparison *comparison,
                           const struct qp_observation *observation,
                           const struct qplug_outcome *outcome)
{
	char *name = qp_sample_name(observation->sample);
	json_t *line = json_pack("{so}", "input", name ? qp_text_json(name, QP_MEND_ESCAPE) : NULL);

	free(name);
	for (unsigned side = 0; (comparison->of_boxes || comparison->of_clips) && side < 2; side++)
		qp_json_set(&line, side ? "only_b" : "only_a",
		            lone_objects_json(comparison->tally, &observation->pair, side));
	if (observation->pair.labelled && !comparison->of_boxes)
		qp_json_set(&line, "truth", class_json(comparison->tally, observation->pair.truth));
	for (int side = 0; side < 2 && outcome->classes[side] != QPLUG_NO_CLASS; side++) {
		json_t *answer = class_json(comparison->tally, outcome->classes[side]);

		if (outcome->tied[side])
			qp_json_set(&answer, "tied", json_true());
		qp_json_set(&line, side ? "b" : "a", answer);
	}
	qp_json_set(&line, "outputs", differing_json(comparison->tally, outcome->differing));
	qp_json_set(&line, "difference", qp_json_number(outcome->difference));
	return qp_write_json_line(out, line, 0);
}

static json_t *classes_json(const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_tally_class class;

	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++) {
		json_t *row = class_json(tally, i);
		struct qplug_precision of[2];
		const bool of_boxes = qplug_tally_precision(tally, i, of);

		qp_json_set(&row, "samples", qp_json_count(class.samples));
		for (int side = 0; side < 2; side++) {
			set_for_side(&row, side, "precision",
			             qp_json_number(class.precision[side]));
			set_for_side(&row, side, "recall", qp_json_number(class.recall[side]));
			if (of_boxes) {
				set_for_side(&row, side, "ap", qp_json_number(of[side].ap));
				set_for_side(&row, side, "ap50", qp_json_number(of[side].ap50));
			}
		}
		qp_json_append(&list, row);
	}
	return list;
}

static json_t *differences_json(const struct qp_examples *examples)
{
	json_t *list = json_array();

	for (size_t i = 0; i < examples->count && i < 10; i++)
		qp_json_append(&list,
		               json_pack("{so so}", "input",
		                         qp_text_json(examples->list[i].name, QP_MEND_ESCAPE),
		                         "difference",
		                         qp_json_number(examples->list[i].outcome.difference)));
	return list;
}

static json_t *confusions_json(const struct qplug_comparison *comparison)
{
	const struct qp_commonest commonest = qp_confusions_commonest(&comparison->confusions);
	json_t *list = json_array();

	for (const struct qp_confusion *confusion = commonest.list;
	     confusion < commonest.list + commonest.count; confusion++)
		qp_json_append(&list,
		               json_pack("{so so so so}", "truth",
		                         class_json(comparison->tally, confusion->truth), "answer",
		                         class_json(comparison->tally, confusion->answer),
		                         "a_count", qp_json_count(confusion->counts[0]), "b_count",
		                         qp_json_count(confusion->counts[1])));
	return list;
}

static void set_rule(json_t **object, const struct qplug_tally_output *output)
{
	qp_json_set(object, "rule", json_string(qplug_kind_traits(output->kind)->name));
	qp_json_set(object, "threshold", qp_json_number(output->threshold));
	qp_json_set(object, "b_threshold", qp_json_number(output->b_threshold));
	qp_json_set(object, "rms_error", qp_json_number(output->rms_error));
	qp_json_set(object, "cosine_similarity", qp_json_number(output->cosine_similarity));
	for (int side = 0; side < 2; side++) {
		set_for_side(object, side, "ties", qp_json_count(output->ties[side]));
		set_for_side(object, side, "from_logits", json_boolean(output->from_logits[side]));
		if (output->kind == QPLUG_KIND_BOXES || output->kind == QPLUG_KIND_EVENTS) {
			set_for_side(object, side, qplug_kind_traits(output->kind)->name,
			             qp_json_count(output->found[side]));
			set_for_side(object, side, "alone", qp_json_count(output->alone[side]));
		}
	}
}

static json_t *outputs_json(const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++) {
		json_t *row = json_pack("{ss ss so}", "a_name", output.names[0], "b_name",
		                        output.names[1], "disagreements",
		                        qp_json_count(output.disagreements));

		set_rule(&row, &output);
		qp_json_append(&list, row);
	}
	return list;
}

static void set_accuracy(json_t **line, const struct qplug_tally_summary *summary)
{
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "correct", qp_json_count(summary->correct[side]));
		set_for_side(line, side, "accuracy", estimate(summary->accuracy[side]));
		set_for_side(line, side, "at_chance", json_boolean(summary->at_chance[side]));
		set_for_side(line, side, "shift", json_integer(summary->shift[side]));
		set_for_side(line, side, "top5_accuracy", estimate(summary->top5_accuracy[side]));
	}
	qp_json_set(line, "accuracy_difference", estimate(summary->accuracy_difference));
	qp_json_set(line, "only_a", qp_json_count(summary->only[0]));
	qp_json_set(line, "only_b", qp_json_count(summary->only[1]));
	qp_json_set(line, "p_value", qp_json_number(summary->p_value));
}

static void set_precision(json_t **line, const struct qplug_tally_summary *summary)
{
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "map", estimate(summary->map[side]));
		set_for_side(line, side, "ap50", estimate(summary->ap50[side]));
	}
	qp_json_set(line, "map_difference", estimate(summary->accuracy_difference));
}

static void set_hearing(json_t **line, const struct qplug_tally_summary *summary,
                        const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_cutoff at;

	qp_json_set(line, "clips", qp_json_count(summary->wake.clips));
	qp_json_set(line, "hours", qp_json_number(summary->wake.hours));
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "misses", estimate(summary->wake.misses[side]));
		set_for_side(line, side, "false_accepts",
		             estimate(summary->wake.false_accepts[side]));
		set_for_side(line, side, "false_alone",
		             qp_json_count(summary->wake.false_alone[side]));
		qp_json_set(line, side ? "only_b" : "only_a", qp_json_count(summary->only[side]));
	}
	qp_json_set(line, "p_value", qp_json_number(summary->p_value));
	qp_json_set(line, "false_p_value", qp_json_number(summary->wake.false_p_value));
	for (size_t i = 0; qplug_tally_cutoff(tally, i, &at); i++)
		qp_json_append(&list,
		               json_pack("{sf so so so so}", "cutoff", at.cutoff, "a_misses",
		                         qp_json_number(at.misses[0]), "b_misses",
		                         qp_json_number(at.misses[1]), "a_false_accepts",
		                         qp_json_number(at.false_accepts[0]), "b_false_accepts",
		                         qp_json_number(at.false_accepts[1])));
	qp_json_set(line, "cutoffs", list);
}

static json_t *comparison_json(const struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;
	json_t *line = json_object();

	qp_json_set(&line, "samples", qp_json_count(summary->samples));
	qp_json_set(&line, "disagreements", qp_json_count(summary->disagreements));
	qp_json_set(&line, "dropped", qp_json_count(report->dropped));
	qp_json_set(&line, "identical", qp_json_count(summary->identical));
	qp_json_set(&line, "agreement", estimate(summary->agreement));
	set_rule(&line, &report->main_output);
	qp_json_set(&line, "outputs", outputs_json(report->comparison->tally));
	if (summary->labelled) {
		qp_json_set(&line, "labelled", qp_json_count(summary->labelled));
		if (report->comparison->of_clips)
			set_hearing(&line, summary, report->comparison->tally);
		else
			(report->comparison->of_boxes ? set_precision : set_accuracy)(&line,
			                                                              summary);
		qp_json_set(&line, "verdict", json_string(qplug_verdict_name(summary->verdict)));
	}
	for (int side = 0; side < 2; side++) {
		set_for_side(&line, side, "plugin", json_string(report->comparison->ids[side]));
		set_for_side(&line, side, "borrowed_picture", json_boolean(report->borrowed[side]));
		set_for_side(&line, side, "bytes",
		             qp_json_count(report->comparison->file_bytes[side]));
		set_for_side(&line, side, "scratch_bytes",
		             qp_json_count(report->comparison->scratch_bytes[side]));
		set_for_side(&line, side, "p50_ns", qp_json_number(summary->p50_ns[side]));
		set_for_side(&line, side, "p99_ns", qp_json_number(summary->p99_ns[side]));
	}
	qp_json_set(&line, "latency_ratio", estimate(summary->latency_ratio));
	qp_json_set(&line, "largest_differences",
	            differences_json(&report->comparison->galleries[QP_DIFFERENCES]));
	if (summary->labelled) {
		qp_json_set(&line, "classes", classes_json(report->comparison->tally));
		qp_json_set(&line, "confusions", confusions_json(report->comparison));
	}
	return line;
}

static json_t *stream_json(const struct qp_ab_report *report)
{
	const struct qp_stream_report *stream = report->stream;
	json_t *line = json_object();

	qp_json_set(&line, "samples", qp_json_count(stream->samples));
	qp_json_set(&line, "disagreements", qp_json_count(stream->disagreements));
	for (int side = 0; side < 2; side++) {
		const struct qplug_version_stats *version = &stream->versions[side];

		set_for_side(&line, side, "answered", qp_json_count(stream->answered[side]));
		set_for_side(&line, side, "version",
		             json_pack("{ss# so so so so}", "plugin", version->sha256, 12, "calls",
		                       qp_json_count(version->calls), "errors",
		                       qp_json_count(version->errors), "p50_ns",
		                       qp_json_count(version->p50_ns), "p99_ns",
		                       qp_json_count(version->p99_ns)));
	}
	qp_json_set(&line, "comparison",
	            report->summary.samples ? comparison_json(report) : json_null());
	return line;
}

void qp_write_json(struct qp_ab_report *report)
{
	json_t *line = report->stream ? stream_json(report) : comparison_json(report);

	report->lacked_memory = !qp_write_json_line(report->out, line, 0);
}
