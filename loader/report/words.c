#include "loader/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

struct qp_phrase qp_say(const char *format, ...)
{
	struct qp_phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
	va_end(arguments);
	return phrase;
}

struct qp_phrase qp_say_count(uint64_t count, const char *noun)
{
	return qp_say("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

struct qp_phrase qp_say_percent(double share)
{
	/* Only all of them are 100%. */
	if (share < 1 && share >= 0.9995)
		return qp_say("%.3f%%", fmin(100 * share, 99.999));
	return isnan(share) ? qp_say("-") : qp_say("%.1f%%", 100 * share);
}

struct qp_phrase qp_say_interval(struct qplug_estimate share)
{
	if (isnan(share.low))
		return qp_say("too few samples for an interval");
	return qp_say("%s to %s", qp_say_percent(share.low).text, qp_say_percent(share.high).text);
}

struct qp_phrase qp_say_time(double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms" };

	for (int i = 0; i < 3; i++) {
		if (nanoseconds < 999.5)
			return qp_say("%.3g %s", nanoseconds, units[i]);
		nanoseconds /= 1000;
	}
	return isnan(nanoseconds) ? qp_say("-") : qp_say("%.3g s", nanoseconds);
}

struct qp_phrase qp_say_samples(const struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;
	struct qp_phrase phrase = qp_say_count(summary->samples, "sample");

	if (summary->labelled == summary->samples)
		phrase = qp_say_count(summary->samples, "labelled sample");
	else if (summary->labelled)
		phrase = qp_say("%s, %" PRIu64 " of them labelled", phrase.text, summary->labelled);
	if (report->dropped)
		phrase = qp_say("%s; %s dropped from both sides", phrase.text,
		                qp_say_count(report->dropped, "bad input").text);
	return phrase;
}

struct qp_phrase qp_say_borrowing(int side)
{
	return qp_say("%c states no preparation for pictures, so it took the real values that %c "
	              "was given.",
	              'A' + side, 'B' - side);
}

struct qp_phrase qp_say_verdict(const struct qplug_tally_summary *summary)
{
	if (summary->verdict)
		return qp_say("%c is more accurate",
		              summary->verdict == QPLUG_VERDICT_A ? 'A' : 'B');
	if (summary->shift[0] && summary->shift[1])
		return qp_say("No verdict: the true classes look shifted");
	if (summary->wake.worse[0] && summary->wake.worse[1])
		return qp_say(
			"No verdict: one model misses more, and the other accepts more falsely");
	if (summary->labelled)
		return qp_say("Undecided: these samples do not show which is more accurate");
	if (summary->identical == summary->samples)
		return qp_say("A and B give identical outputs");
	return qp_say("A and B agree on %s of the samples",
	              qp_say_percent(summary->agreement.value).text);
}

struct qp_measure qp_measure(const struct qplug_tally_summary *summary, int side, size_t index)
{
	const struct qp_measure all[] = { { "Accuracy", summary->accuracy[side], false },
		                          { "Top-5", summary->top5_accuracy[side], false },
		                          { "mAP", summary->map[side], false },
		                          { "AP50", summary->ap50[side], false },
		                          { "Misses", summary->wake.misses[side], false },
		                          { "False accepts", summary->wake.false_accepts[side],
		                            true } };

	for (size_t i = 0; i < sizeof all / sizeof *all; i++)
		if (!isnan(all[i].estimate.value) && !index--)
			return all[i];
	return (struct qp_measure){ 0 };
}

struct qp_phrase qp_say_measure(struct qp_measure measure)
{
	return measure.hourly ? qp_say("%.4g an hour", measure.estimate.value)
	                      : qp_say_percent(measure.estimate.value);
}

struct qp_phrase qp_say_range(struct qp_measure measure)
{
	return measure.hourly ? qp_say("%.4g to %.4g", measure.estimate.low, measure.estimate.high)
	                      : qp_say_interval(measure.estimate);
}

const char *qp_compared_measure(const struct qp_ab_report *report)
{
	if (report->comparison->of_clips)
		return "share of words heard";
	return report->comparison->of_boxes ? "mAP" : "accuracy";
}

struct qp_phrase qp_say_lacking_clips(const struct qplug_tally_summary *summary)
{
	if (!summary->wake.clips == (summary->wake.hours == 0))
		return (struct qp_phrase){ "" };
	return qp_say("%s", summary->wake.clips
	                            ? "There is no verdict without sound that lacks the wake word; "
	                              "add some, in any other folder."
	                            : "No clip is in a folder named for the wake word, so every "
	                              "event counts as false, and there is no verdict.");
}

static struct qp_phrase say_p(double p)
{
	return p < 1e-300 ? qp_say("p < 1e-300") : qp_say("p = %.3g", p);
}

struct qp_phrase qp_say_evidence(const struct qp_ab_report *report)
{
	const struct qplug_tally_summary *summary = &report->summary;
	const struct qp_examples *galleries = report->comparison->galleries;

	if (report->comparison->of_boxes)
		return qp_say("The verdict is from a paired bootstrap of mAP, which needs no "
		              "threshold. At the threshold, B makes more mistakes than A on %s, "
		              "and fewer on %" PRIu64 ".",
		              qp_say_count(galleries[QP_LOSSES].total, "picture").text,
		              galleries[QP_GAINS].total);

	if (report->comparison->of_clips)
		return qp_say(
			"Of %s of the word, only A hears %" PRIu64 " and only B %" PRIu64
			" (%s). In %.3g hours without it, A alone fires %s and B alone %" PRIu64
			" (%s).",
			qp_say_count(summary->wake.clips, "clip").text, summary->only[0],
			summary->only[1], say_p(summary->p_value).text, summary->wake.hours,
			qp_say_count(summary->wake.false_alone[0], "time").text,
			summary->wake.false_alone[1], say_p(summary->wake.false_p_value).text);

	return qp_say("Only A is right on %s, only B on %" PRIu64
	              "; McNemar's exact test gives %s.",
	              qp_say_count(summary->only[0], "sample").text, summary->only[1],
	              say_p(summary->p_value).text);
}

struct qp_phrase qp_say_change(struct qplug_estimate difference)
{
	const int digits = difference.high - difference.low < 0.005 ? 2 : 1;

	if (isnan(difference.low))
		return isnan(difference.value) ? (struct qp_phrase){ "" }
		                               : qp_say("%+.1f points", 100 * difference.value);
	return qp_say("%+.*f points (%+.*f to %+.*f)", digits, 100 * difference.value, digits,
	              100 * difference.low, digits, 100 * difference.high);
}

struct qp_phrase qp_say_doubt(const struct qplug_tally_summary *summary, int side)
{
	const int shift = summary->shift[side];

	if (shift)
		return qp_say(
			"%c's classes look shifted: on %s of the samples it answers the class "
			"%s %s the true one, and on %s the true one. Check whether the model, "
			"its labels and the true classes all count a background class.",
			'A' + side, qp_say_percent(summary->shifted_accuracy[side]).text,
			qp_say_count((uint64_t)abs(shift), "place").text,
			shift > 0 ? "after" : "before",
			qp_say_percent(summary->accuracy[side].value).text);
	if (!summary->at_chance[side])
		return (struct qp_phrase){ "" };
	if (summary->wake.clips)
		return qp_say(
			"%c never hears the wake word. Check its --sound file, and the clips.",
			'A' + side);
	if (!isnan(summary->map[side].value))
		return qp_say("%c finds almost none of the true boxes. Check its labels, its "
		              "--mean and --std, and that the truth is for these pictures.",
		              'A' + side);
	return qp_say(
		"%c's accuracy cannot be told from chance (%s). Unless the samples are too few, "
		"check the order of its labels, and how its inputs are prepared: --mean and --std "
		"for "
		"pictures, or the units and --standardize for tables.",
		'A' + side, qp_say_percent(summary->chance[side]).text);
}

struct qp_phrase qp_say_bytes(size_t bytes)
{
	if (bytes < 1024)
		return qp_say_count(bytes, "byte");
	return bytes < 1 << 20 ? qp_say("%.1f KiB", (double)bytes / 0x1p10)
	                       : qp_say("%.1f MiB", (double)bytes / 0x1p20);
}

struct qp_phrase qp_say_rule(const struct qplug_tally_output *output)
{
	const struct qplug_kind_traits *kind = qplug_kind_traits(output->kind);
	const bool exact = output->kind == QPLUG_KIND_VALUES && !output->quantized;
	struct qp_phrase phrase = qp_say(
		"Compared as %s: two answers agree when %s.", kind->name,
		exact ? "all their values are equal, since neither is quantized" : kind->rule);

	if (islessgreater(output->threshold, output->b_threshold))
		phrase = qp_say("%s The threshold is %g for A, and %g for B.", phrase.text,
		                output->threshold, output->b_threshold);
	else if (!isnan(output->threshold))
		phrase = qp_say("%s The threshold is %g.", phrase.text, output->threshold);
	for (int side = 0; side < 2; side++)
		if (output->from_logits[side])
			phrase = qp_say(
				"%s %c's scores are taken for logits, and made probabilities.",
				phrase.text, 'A' + side);
	return phrase;
}

struct qp_phrase qp_say_figures(const struct qplug_tally_output *output)
{
	if (!isnan(output->rms_error))
		return qp_say("RMS error %.4g, cosine similarity %.6g.", output->rms_error,
		              output->cosine_similarity);
	if (output->found[0] || output->found[1])
		return qp_say("%s: %" PRIu64 " by A and %" PRIu64 " by B. Only A has %" PRIu64
		              " of them, and only B %" PRIu64 ".",
		              output->kind == QPLUG_KIND_BOXES ? "Boxes found" : "Events",
		              output->found[0], output->found[1], output->alone[0],
		              output->alone[1]);
	if (output->ties[0] || output->ties[1])
		return qp_say("A's best score is a tie on %s, B's on %" PRIu64
		              "; the lowest index then wins.",
		              qp_say_count(output->ties[0], "sample").text, output->ties[1]);
	return (struct qp_phrase){ "" };
}

struct qp_phrase qp_say_unlike_outputs(const struct qp_ab_report *report)
{
	const size_t *counts = report->comparison->unpaired_outputs;

	if (report->comparison->labels_astray)
		return qp_say(
			"A and B have their labels on different outputs, so one of them would "
			"name its answers wrongly. Pack both with --labels NAME=FILE.");
	if (!counts[0] && !counts[1])
		return (struct qp_phrase){ "" };
	return qp_say("Outputs with no counterpart are not compared: %zu of A's, and %zu of B's.",
	              counts[0], counts[1]);
}

const char *qp_gallery_title(const struct qp_ab_report *report, enum qp_gallery gallery)
{
	const bool labelled = report->summary.labelled,
		   counted = report->comparison->of_boxes || report->comparison->of_clips;
	const char *const titles[QP_GALLERIES] = {
		[QP_LOSSES] =
			counted ? "B makes more mistakes than A" : "B is wrong where A is right",
		[QP_GAINS] =
			counted ? "B makes fewer mistakes than A" : "B is right where A is wrong",
		[QP_OTHER_DISAGREEMENTS] = labelled ? "Other disagreements" : "Disagreements",
		[QP_DIFFERENCES] = labelled || counted ? NULL : "Largest output differences",
	};

	/* Values disagree by differing, so one list tells both. */
	if (gallery == QP_OTHER_DISAGREEMENTS && !qplug_kind_traits(report->main_output.kind)->item)
		return NULL;
	return report->comparison->galleries[gallery].count ? titles[gallery] : NULL;
}

const char *qp_lone_disagreement(const struct qp_ab_report *report,
                                 const struct qp_example *example)
{
	const uint64_t differing = example->outcome.differing;
	struct qplug_tally_output output;

	if (!differing || differing >> report->summary.main_output & 1)
		return NULL;
	qplug_tally_output(report->comparison->tally, (size_t)__builtin_ctzll(differing), &output);
	return output.names[0];
}

static struct qp_phrase say_ratio(double ratio)
{
	return ratio < 99.9 ? qp_say("%#.3g", ratio) : qp_say("%.0f", ratio);
}

struct qp_phrase qp_say_speed(struct qplug_estimate ratio)
{
	struct qp_phrase interval = qp_say("too few samples for an interval");

	if (!isnan(ratio.low))
		interval =
			qp_say("%s to %s", say_ratio(ratio.low).text, say_ratio(ratio.high).text);
	return qp_say("B takes %s times as long as A (%s)", say_ratio(ratio.value).text,
	              interval.text);
}

struct qp_phrase qp_say_unshared_classes(const struct qplug_tally *tally)
{
	struct qplug_tally_class class;
	size_t lacking[2] = { 0, 0 };

	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++) {
		lacking[0] += class.label && !class.known[0];
		lacking[1] += class.label && !class.known[1];
	}
	if (!lacking[0] && !lacking[1])
		return (struct qp_phrase){ "" };
	return qp_say("The labels differ: A lacks %zu of B's, and B lacks %zu of A's.", lacking[0],
	              lacking[1]);
}
