/* A value that lacks memory for any of its parts becomes NULL as a whole. */
#include "loader/report/report.h"
#include "loader/source/source.h"

#include <internal/text.h>
#include <math.h>

/* JSON has no NaN or infinity. */
static json_t *number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static json_t *estimate(struct qplug_estimate e)
{
	return json_pack("{so so so}", "value", number(e.value), "low", number(e.low), "high",
	                 number(e.high));
}

static void set(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value)) {
		json_decref(*object);
		*object = NULL;
	}
}

static void set_for_side(json_t **object, int side, const char *key, json_t *value)
{
	set(object, qp_say("%c_%s", 'a' + side, key).text, value);
}

static void append(json_t **list, json_t *value)
{
	if (json_array_append_new(*list, value)) {
		json_decref(*list);
		*list = NULL;
	}
}

/* Releases the value. A failure that the stream does not know of is a lack of memory. */
static bool write_line(FILE *out, json_t *value)
{
	bool written = value && (json_dumpf(value, out, 0) == 0 || ferror(out));

	if (written)
		fputc('\n', out);
	json_decref(value);
	return written;
}

static json_t *class_json(const struct qplug_tally *tally, size_t index)
{
	struct qplug_tally_class class;

	qplug_tally_class(tally, index, &class);
	return json_pack("{so ss?}", "index", count(index), "label", class.label);
}

static json_t *differing_json(const struct qplug_tally *tally, uint64_t differing)
{
	json_t *list = json_array();
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++)
		if (differing >> i & 1)
			append(&list, json_string(output.names[0]));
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

		set(&row, "score", number(object->score));
		if (object->time > 0)
			set(&row, "time", number(object->time));
		else
			set(&row, "box",
			    json_pack("[ffff]", object->box.x, object->box.y, object->box.width,
			              object->box.height));
		append(&list, row);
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
		set(&line, side ? "only_b" : "only_a",
		    lone_objects_json(comparison->tally, &observation->pair, side));
	if (observation->pair.labelled && !comparison->of_boxes)
		set(&line, "truth", class_json(comparison->tally, observation->pair.truth));
	for (int side = 0; side < 2 && outcome->classes[side] != QPLUG_NO_CLASS; side++) {
		json_t *answer = class_json(comparison->tally, outcome->classes[side]);

		if (outcome->tied[side])
			set(&answer, "tied", json_true());
		set(&line, side ? "b" : "a", answer);
	}
	set(&line, "outputs", differing_json(comparison->tally, outcome->differing));
	set(&line, "difference", number(outcome->difference));
	return write_line(out, line);
}

static json_t *classes_json(const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_tally_class class;

	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++) {
		json_t *row = class_json(tally, i);
		struct qplug_precision of[2];
		const bool of_boxes = qplug_tally_precision(tally, i, of);

		set(&row, "samples", count(class.samples));
		for (int side = 0; side < 2; side++) {
			set_for_side(&row, side, "precision", number(class.precision[side]));
			set_for_side(&row, side, "recall", number(class.recall[side]));
			if (of_boxes) {
				set_for_side(&row, side, "ap", number(of[side].ap));
				set_for_side(&row, side, "ap50", number(of[side].ap50));
			}
		}
		append(&list, row);
	}
	return list;
}

static json_t *differences_json(const struct qp_examples *examples)
{
	json_t *list = json_array();

	for (size_t i = 0; i < examples->count && i < 10; i++)
		append(&list,
		       json_pack("{so so}", "input",
		                 qp_text_json(examples->list[i].name, QP_MEND_ESCAPE), "difference",
		                 number(examples->list[i].outcome.difference)));
	return list;
}

static json_t *confusions_json(const struct qplug_comparison *comparison)
{
	const struct qp_commonest commonest = qp_confusions_commonest(&comparison->confusions);
	json_t *list = json_array();

	for (const struct qp_confusion *confusion = commonest.list;
	     confusion < commonest.list + commonest.count; confusion++)
		append(&list, json_pack("{so so so so}", "truth",
		                        class_json(comparison->tally, confusion->truth), "answer",
		                        class_json(comparison->tally, confusion->answer), "a_count",
		                        count(confusion->counts[0]), "b_count",
		                        count(confusion->counts[1])));
	return list;
}

static void set_rule(json_t **object, const struct qplug_tally_output *output)
{
	set(object, "rule", json_string(qplug_kind_traits(output->kind)->name));
	set(object, "threshold", number(output->threshold));
	set(object, "b_threshold", number(output->b_threshold));
	set(object, "rms_error", number(output->rms_error));
	set(object, "cosine_similarity", number(output->cosine_similarity));
	for (int side = 0; side < 2; side++) {
		set_for_side(object, side, "ties", count(output->ties[side]));
		set_for_side(object, side, "from_logits", json_boolean(output->from_logits[side]));
		if (output->kind == QPLUG_KIND_BOXES || output->kind == QPLUG_KIND_EVENTS) {
			set_for_side(object, side, qplug_kind_traits(output->kind)->name,
			             count(output->found[side]));
			set_for_side(object, side, "alone", count(output->alone[side]));
		}
	}
}

static json_t *outputs_json(const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_tally_output output;

	for (size_t i = 0; qplug_tally_output(tally, i, &output); i++) {
		json_t *row =
			json_pack("{ss ss so}", "a_name", output.names[0], "b_name",
		                  output.names[1], "disagreements", count(output.disagreements));

		set_rule(&row, &output);
		append(&list, row);
	}
	return list;
}

static void set_accuracy(json_t **line, const struct qplug_tally_summary *summary)
{
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "correct", count(summary->correct[side]));
		set_for_side(line, side, "accuracy", estimate(summary->accuracy[side]));
		set_for_side(line, side, "at_chance", json_boolean(summary->at_chance[side]));
		set_for_side(line, side, "shift", json_integer(summary->shift[side]));
		set_for_side(line, side, "top5_accuracy", estimate(summary->top5_accuracy[side]));
	}
	set(line, "accuracy_difference", estimate(summary->accuracy_difference));
	set(line, "only_a", count(summary->only[0]));
	set(line, "only_b", count(summary->only[1]));
	set(line, "p_value", number(summary->p_value));
}

static void set_precision(json_t **line, const struct qplug_tally_summary *summary)
{
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "map", estimate(summary->map[side]));
		set_for_side(line, side, "ap50", estimate(summary->ap50[side]));
	}
	set(line, "map_difference", estimate(summary->accuracy_difference));
}

static void set_hearing(json_t **line, const struct qplug_tally_summary *summary,
                        const struct qplug_tally *tally)
{
	json_t *list = json_array();
	struct qplug_cutoff at;

	set(line, "clips", count(summary->wake.clips));
	set(line, "hours", number(summary->wake.hours));
	for (int side = 0; side < 2; side++) {
		set_for_side(line, side, "misses", estimate(summary->wake.misses[side]));
		set_for_side(line, side, "false_accepts",
		             estimate(summary->wake.false_accepts[side]));
		set_for_side(line, side, "false_alone", count(summary->wake.false_alone[side]));
		set(line, side ? "only_b" : "only_a", count(summary->only[side]));
	}
	set(line, "p_value", number(summary->p_value));
	set(line, "false_p_value", number(summary->wake.false_p_value));
	for (size_t i = 0; qplug_tally_cutoff(tally, i, &at); i++)
		append(&list, json_pack("{sf so so so so}", "cutoff", at.cutoff, "a_misses",
		                        number(at.misses[0]), "b_misses", number(at.misses[1]),
		                        "a_false_accepts", number(at.false_accepts[0]),
		                        "b_false_accepts", number(at.false_accepts[1])));
	set(line, "cutoffs", list);
}

static json_t *comparison_json(const struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;
	json_t *line = json_object();

	set(&line, "samples", count(summary->samples));
	set(&line, "disagreements", count(summary->disagreements));
	set(&line, "dropped", count(report->dropped));
	set(&line, "identical", count(summary->identical));
	set(&line, "agreement", estimate(summary->agreement));
	set_rule(&line, &report->main_output);
	set(&line, "outputs", outputs_json(report->comparison->tally));
	if (summary->labelled) {
		set(&line, "labelled", count(summary->labelled));
		if (report->comparison->of_clips)
			set_hearing(&line, summary, report->comparison->tally);
		else
			(report->comparison->of_boxes ? set_precision : set_accuracy)(&line,
			                                                              summary);
		set(&line, "verdict", json_string(qplug_verdict_name(summary->verdict)));
	}
	for (int side = 0; side < 2; side++) {
		set_for_side(&line, side, "plugin", json_string(report->comparison->ids[side]));
		set_for_side(&line, side, "bytes", count(report->comparison->file_bytes[side]));
		set_for_side(&line, side, "scratch_bytes",
		             count(report->comparison->scratch_bytes[side]));
		set_for_side(&line, side, "p50_ns", number(summary->p50_ns[side]));
		set_for_side(&line, side, "p99_ns", number(summary->p99_ns[side]));
	}
	set(&line, "latency_ratio", estimate(summary->latency_ratio));
	set(&line, "largest_differences",
	    differences_json(&report->comparison->galleries[QP_DIFFERENCES]));
	if (summary->labelled) {
		set(&line, "classes", classes_json(report->comparison->tally));
		set(&line, "confusions", confusions_json(report->comparison));
	}
	return line;
}

static json_t *stream_json(const struct qp_ab_report *report)
{
	const struct qp_stream_report *stream = report->stream;
	json_t *line = json_object();

	set(&line, "samples", count(stream->samples));
	set(&line, "disagreements", count(stream->disagreements));
	for (int side = 0; side < 2; side++) {
		const struct qplug_version_stats *version = &stream->versions[side];

		set_for_side(&line, side, "answered", count(stream->answered[side]));
		set_for_side(&line, side, "version",
		             json_pack("{ss# so so so so}", "plugin", version->sha256, 12, "calls",
		                       count(version->calls), "errors", count(version->errors),
		                       "p50_ns", count(version->p50_ns), "p99_ns",
		                       count(version->p99_ns)));
	}
	set(&line, "comparison", report->summary.samples ? comparison_json(report) : json_null());
	return line;
}

void qp_write_json(struct qp_ab_report *report)
{
	json_t *line = report->stream ? stream_json(report) : comparison_json(report);

	report->lacked_memory = !write_line(report->out, line);
}
