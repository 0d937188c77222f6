#include "loader/media/tables/pace.h"

#include "loader/base/sort.h"

#include <inttypes.h>

/* One lost row doubles a step, and a logger's jitter adds less. */
#define LONGEST_STEP 1.75

static bool judge(const struct qp_pace *pace, struct qp_time_step step, struct qplug_error *problem)
{
	return step.length <= LONGEST_STEP * pace->usual ||
	       qp_refuse(problem,
	                 "line %" PRIu64 " follows a gap: the time jumps by %.4g, and its usual "
	                 "step is %.4g; split the file there, or fill the gap",
	                 step.line, step.length, pace->usual);
}

/* The upper quartile allows for jitter. A clock that is coarser than the rows has steps of 0. */
static bool learn(struct qp_pace *pace, size_t count, struct qplug_error *problem)
{
	double lengths[QP_FIRST_STEPS];

	for (size_t i = 0; i < count; i++)
		lengths[i] = pace->first[i].length;
	qp_sort_doubles(lengths, count);
	pace->usual = 0;
	for (size_t i = (count - 1) * 3 / 4; i < count && pace->usual == 0; i++)
		pace->usual = lengths[i];
	for (size_t i = 0; i < count; i++)
		if (!judge(pace, pace->first[i], problem))
			return false;
	return true;
}

bool qp_pace_check(struct qp_pace *pace, struct qplug_error *problem)
{
	return pace->rows < 2 || pace->rows > QP_FIRST_STEPS ||
	       learn(pace, pace->rows - 1, problem);
}

bool qp_pace_add(struct qp_pace *pace, const struct qp_moment *moment, uint64_t line,
                 struct qplug_error *problem)
{
	struct qp_time_step step = { moment->seconds - pace->last, line };
	const uint64_t steps = pace->rows++;

	pace->last = moment->seconds;
	if (steps == 0)
		return true;
	if (step.length < -moment->period / 2)
		step.length += moment->period;
	if (step.length < 0)
		return qp_refuse(
			problem,
			"line %" PRIu64
			" goes back in time; sort the rows by their time, or split the file there",
			line);
	if (steps <= QP_FIRST_STEPS) {
		pace->first[steps - 1] = step;
		return steps < QP_FIRST_STEPS || learn(pace, steps, problem);
	}
	if (pace->usual == 0)
		pace->usual = step.length;
	return judge(pace, step, problem);
}
