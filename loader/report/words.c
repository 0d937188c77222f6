#include "loader/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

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

struct qp_phrase qp_say_verdict(const struct qplug_tally_summary *summary)
{
	if (summary->verdict)
		return qp_say("%c is more accurate",
		              summary->verdict == QPLUG_VERDICT_A ? 'A' : 'B');
	if (summary->labelled)
		return qp_say("Undecided: these samples do not show which is more accurate");
	if (summary->identical == summary->samples)
		return qp_say("A and B give identical outputs");
	return qp_say("A and B agree on %s of the samples",
	              qp_say_percent(summary->agreement.value).text);
}

struct qp_phrase qp_say_evidence(const struct qplug_tally_summary *summary)
{
	struct qp_phrase p =
		summary->p_value < 1e-300 ? qp_say("< 1e-300") : qp_say("= %.3g", summary->p_value);

	return qp_say("Only A is right on %s, only B on %" PRIu64
	              "; McNemar's exact test gives p %s.",
	              qp_say_count(summary->only[0], "sample").text, summary->only[1], p.text);
}

struct qp_phrase qp_say_chance(const struct qplug_tally_summary *summary, int side)
{
	return qp_say(
		"%c's accuracy cannot be told from chance (%s). Unless the samples are too few, "
		"check the order of its labels, and its --mean and --std.",
		'A' + side, qp_say_percent(summary->chance[side]).text);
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
		lacking[0] += !class.known[0];
		lacking[1] += !class.known[1];
	}
	if (!lacking[0] && !lacking[1])
		return (struct qp_phrase){ "" };
	return qp_say("The labels differ: A lacks %zu of B's, and B lacks %zu of A's.", lacking[0],
	              lacking[1]);
}

const char *qp_class_name(const struct qplug_tally *tally, size_t class, struct qp_phrase *room)
{
	struct qplug_tally_class found;

	if (qplug_tally_class(tally, class, &found) && found.label)
		return found.label;
	*room = qp_say("class %zu", class);
	return room->text;
}

bool qp_class_is_seen(const struct qplug_tally_class *class)
{
	return class->samples || !isnan(class->precision[0]) || !isnan(class->precision[1]);
}
