/* The page's plots. Their colours come from its style sheet. */
#include "loader/report/report.h"

#include <math.h>

/* In SVG units: the whole picture, and the edges of the area that holds data. */
enum {
	WIDTH = 480,
	HEIGHT = 190,
	LEFT = 44,
	RIGHT = 452,
	TOP = 12,
	BOTTOM = 164
};

struct plot_axis {
	double low, high;
};

struct point {
	double value, share;
};

static double x_of(struct plot_axis axis, double value)
{
	return LEFT + (RIGHT - LEFT) * (value - axis.low) / (axis.high - axis.low);
}

static double y_of(double share)
{
	return BOTTOM - (BOTTOM - TOP) * share;
}

/* 1, 2 or 5 times a power of ten, for at most six steps. */
static double round_step(struct plot_axis data)
{
	double rough = (data.high - data.low) / 5;
	double power = pow(10, ceil(log10(rough)));

	if (power / 5 >= rough)
		return power / 5;
	return power / 2 >= rough ? power / 2 : power;
}

/* Widens the axis to whole steps, and draws their grid. */
static struct plot_axis begin_plot(FILE *page, const char *title, struct plot_axis data,
                                   double step, struct qp_phrase (*say)(double))
{
	double first = floor(data.low / step);
	int steps = (int)fmax(ceil(data.high / step - 1e-9) - first, 1);
	struct plot_axis axis = { first * step, (first + steps) * step };

	fprintf(page, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n", WIDTH, HEIGHT,
	        title);
	for (int i = 0; i <= steps; i++) {
		double value = (first + i) * step;
		double x = x_of(axis, value);

		fprintf(page,
		        "<path class='grid' d='M%.1f %dV%d'/><text x='%.1f' y='%d'>%s</text>\n", x,
		        TOP, BOTTOM, x, BOTTOM + 18, say(value).text);
	}
	return axis;
}

void qp_plot_accuracy(FILE *page, const struct qplug_tally_summary *summary)
{
	const struct qplug_estimate *accuracy = summary->accuracy;
	struct plot_axis data = { fmin(accuracy[0].low, accuracy[1].low),
		                  fmax(accuracy[0].high, accuracy[1].high) };

	data.low = fmin(data.low, fmax(data.high - 0.005, 0));
	struct plot_axis axis =
		begin_plot(page, "Accuracy of A and B", data, round_step(data), qp_say_percent);

	for (int side = 0; side < 2; side++) {
		double x = x_of(axis, accuracy[side].value);
		double y = y_of(side ? 0.28 : 0.68);

		fprintf(page,
		        "<g class='%c'><text x='16' y='%.1f'>%c</text>"
		        "<path d='M%.1f %.1fv12m0-6H%.1fm0-6v12'/><circle cx='%.1f' cy='%.1f' "
		        "r='5'/>"
		        "<text x='%.1f' y='%.1f'>%s</text></g>\n",
		        'a' + side, y + 4, 'A' + side, x_of(axis, accuracy[side].low), y - 6,
		        x_of(axis, accuracy[side].high), x, y, x, y - 13,
		        qp_say_percent(accuracy[side].value).text);
	}
	fputs("</svg>\n", page);
}

static void draw_shares(FILE *page)
{
	for (int percent = 0; percent <= 100; percent += 50)
		fprintf(page,
		        "<path class='grid' d='M%d %.1fH%d'/><text x='20' y='%.1f'>%d%%</text>\n",
		        LEFT, y_of(percent / 100.0), RIGHT, y_of(percent / 100.0) + 4, percent);
}

/* Each point is a value on the axis, and a share. The curve is named beside one of them. */
static void draw_curve(FILE *page, struct plot_axis axis, int side, const struct point *points,
                       size_t count, size_t named)
{
	fprintf(page, "<g class='%c'><polyline points='", 'a' + side);
	for (size_t i = 0; i < count; i++)
		fprintf(page, "%.1f,%.1f ", x_of(axis, points[i].value), y_of(points[i].share));
	fprintf(page, "'/><text x='%.1f' y='%.1f'>%c</text></g>\n",
	        x_of(axis, points[named].value) + 12 + 8 * side,
	        fmin(y_of(points[named].share) + 14, BOTTOM - 4), 'A' + side);
}

void qp_plot_precision(FILE *page, const struct qplug_tally *tally)
{
	const struct plot_axis axis = begin_plot(page, "Precision against recall",
	                                         (struct plot_axis){ 0, 1 }, 0.25, qp_say_percent);
	struct point points[QPLUG_RECALL_STEPS + 1];
	struct qplug_precision mean[2];

	draw_shares(page);
	for (int side = 0; side < 2 && qplug_tally_precision(tally, QPLUG_NO_CLASS, mean); side++) {
		for (int i = 0; i <= QPLUG_RECALL_STEPS; i++)
			points[i] = (struct point){ (double)i / QPLUG_RECALL_STEPS,
				                    mean[side].at_recall[i] };
		draw_curve(page, axis, side, points, QPLUG_RECALL_STEPS + 1, side ? 30 : 10);
	}
	fputs("</svg>\n", page);
}

static struct qp_phrase say_number(double value)
{
	return qp_say("%g", value);
}

void qp_plot_cutoffs(FILE *page, const struct qplug_tally *tally,
                     const struct qplug_wake_summary *wake)
{
	struct plot_axis data = { 0, fmax(1, fmax(wake->false_accepts[0].value,
		                                  wake->false_accepts[1].value)) };
	struct point points[2][100];
	struct qplug_cutoff at;
	size_t count = 0;

	for (; count < 100 && qplug_tally_cutoff(tally, count, &at); count++) {
		for (int side = 0; side < 2; side++) {
			points[side][count] =
				(struct point){ at.false_accepts[side], at.misses[side] };
			data.high = fmax(data.high, at.false_accepts[side]);
		}
	}

	const struct plot_axis axis = begin_plot(page, "Misses against false accepts an hour", data,
	                                         round_step(data), say_number);

	draw_shares(page);
	for (int side = 0; count && side < 2; side++) {
		draw_curve(page, axis, side, points[side], count, side ? 0 : count - 1);
		fprintf(page, "<circle class='%c' cx='%.1f' cy='%.1f' r='%d'/>\n", 'a' + side,
		        x_of(axis, wake->false_accepts[side].value), y_of(wake->misses[side].value),
		        side ? 4 : 6);
	}
	fputs("</svg>\n", page);
}

static double log_time(const struct qplug_tally *tally, unsigned side, int percent)
{
	return log10(qplug_tally_latency_ns(tally, side, percent / 100.0));
}

static struct qp_phrase say_log_time(double exponent)
{
	return qp_say_time(pow(10, exponent));
}

/* Stops at 99%, since the slowest calls measure the scheduler. */
void qp_plot_latency(FILE *page, const struct qplug_tally *tally)
{
	struct plot_axis data = { fmin(log_time(tally, 0, 0), log_time(tally, 1, 0)),
		                  fmax(log_time(tally, 0, 99), log_time(tally, 1, 99)) };
	struct plot_axis axis = begin_plot(page, "Latency of A and B", data, 1, say_log_time);

	draw_shares(page);
	for (unsigned side = 0; side < 2; side++) {
		struct point points[100];

		for (int percent = 0; percent < 100; percent++)
			points[percent] =
				(struct point){ log_time(tally, side, percent), percent / 100.0 };
		draw_curve(page, axis, (int)side, points, 100, side ? 35 : 65);
	}
	fputs("</svg>\n", page);
}

static double y_of_decibels(struct plot_axis axis, double value)
{
	return y_of(fmin(fmax((value - axis.low) / (axis.high - axis.low), 0), 1));
}

static struct plot_axis draw_decibels(FILE *page, const struct qp_layer_point *points, size_t count)
{
	struct plot_axis data = { 0, 10 };

	for (size_t i = 0; i < 2 * count; i++) {
		const double value = i % 2 ? points[i / 2].alone : points[i / 2].snr;

		if (isfinite(value))
			data = (struct plot_axis){ fmin(data.low, value), fmax(data.high, value) };
	}

	const double step = round_step(data), first = floor(data.low / step);
	const int steps = (int)(floor(data.high / step) + 1 - first);
	const struct plot_axis axis = { first * step, (first + steps) * step };

	for (int i = 0; i <= steps; i++) {
		const double value = (first + i) * step, y = y_of_decibels(axis, value);

		fprintf(page,
		        "<path class='grid' d='M%d %.1fH%d'/><text x='20' y='%.1f'>%g dB</text>\n",
		        LEFT, y, RIGHT, y + 4, value);
	}
	return axis;
}

void qp_plot_layers(FILE *page, const struct qp_layer_point *points, size_t count)
{
	struct plot_axis data = { 0, 1 };

	for (size_t i = 0; i < count; i++)
		data.high = fmax(data.high, points[i].operator_index);

	const struct plot_axis x = begin_plot(page, "Signal to noise by operator", data,
	                                      fmax(round_step(data), 1), say_number);
	const struct plot_axis y = draw_decibels(page, points, count);

	fputs("<g class='a'><polyline points='", page);
	for (size_t i = 0; i < count; i++)
		if (!isnan(points[i].snr))
			fprintf(page, "%.1f,%.1f ", x_of(x, points[i].operator_index),
			        y_of_decibels(y, points[i].snr));
	fputs("'/></g>\n", page);
	for (const struct qp_layer_point *point = points; point < points + count; point++)
		if (!isnan(point->alone))
			fprintf(page,
			        "<circle class='%s' cx='%.1f' cy='%.1f' r='%g'><title>Operator "
			        "%d</title></circle>\n",
			        point->marked ? "loss" : "b", x_of(x, point->operator_index),
			        y_of_decibels(y, point->alone),
			        point->marked ? 4.5
			        : count > 100 ? 1.5
			                      : 2.5,
			        point->operator_index);
	fputs("</svg>\n", page);
}
