#include "plugin/pack/fused/scales.h"

#include <assert.h>
#include <string.h>

/* Any sum but 0 saturates even int16 after a longer shift too, and the kernels' clamp needs the
 * room. */
#define MAX_LEFT_SHIFT 18

struct qp_channels {
	qp_channel_function *describe;
	/* The method that the fits are for, once they are proved. */
	enum qp_method float_method;
	int32_t count;
	struct qp_channel items[];
};

void qp_describe_channels(struct qp_step *step, int32_t count, qp_channel_function *describe)
{
	if (step->channels && step->channels->describe == describe)
		return;
	step->channels = qp_allocate(&step->memory, 1,
	                             sizeof(*step->channels) + count * sizeof(struct qp_channel));
	*step->channels = (struct qp_channels){ .describe = describe, .count = count };
	for (int32_t c = 0; c < count; c++)
		step->channels->items[c] = describe(step->layer, c);
}

/* Ties round away from zero, so one fit can follow the reference only on one side of it. */
static void prove_fits(struct qp_channels *channels)
{
	const struct qp_range out = channels->items[0].staircase.out;

	channels->float_method = out.min >= out.zero ? QP_BY_FLOAT_BITS : QP_BY_SIGNED_FLOAT;
	for (struct qp_channel *c = channels->items; c < channels->items + channels->count; c++)
		c->fit = qp_prove_float_fit(&c->staircase, channels->float_method);
}

struct qp_tuned_output qp_plan_output(const struct qp_step *step, const struct qp_traits *traits,
                                      struct qp_range range)
{
	return (struct qp_tuned_output){
		.zero = range.zero + traits->xor_mask,
		.min = range.min + traits->xor_mask,
		.max = range.max + traits->xor_mask,
		.xor_mask = traits->xor_mask ^ qp_encoding(step, traits, QP_RESULT),
	};
}

struct qp_rescale qp_tuned_rescale(struct qp_rescale rescale)
{
	return (struct qp_rescale){ rescale.multiplier,
		                    qp_clamp(rescale.exponent, INT32_MIN, MAX_LEFT_SHIFT) };
}

static void set_fields(const struct qp_channel *channel, const struct qp_traits *traits,
                       const struct qp_tuned_output *out, enum qp_method method, uint8_t *word)
{
	const struct qp_rescale rescale = qp_tuned_rescale(channel->staircase.rescale);
	uint32_t fields[] = {
		[QP_FIELD_BIAS] =
			channel->bias - (uint32_t)traits->xor_mask * (uint32_t)channel->weight_sum,
		[QP_FIELD_MULTIPLIER] = (uint32_t)rescale.multiplier,
		[QP_FIELD_OFFSET] = (uint32_t)-rescale.exponent,
		[QP_FIELD_EXCEPTION] = channel->fit.exception,
	};

	if (method != QP_BY_INTEGERS) {
		fields[QP_FIELD_BIAS] += channel->fit.bias;
		memcpy(&fields[QP_FIELD_MULTIPLIER], &channel->fit.multiplier, sizeof(*fields));
		memcpy(&fields[QP_FIELD_OFFSET], &channel->fit.offset, sizeof(*fields));
	}
	for (int i = 0; i < QP_FIELD_COUNT(out); i++)
		memcpy(word + i * traits->vector_bytes, &fields[i], sizeof(*fields));
}

/* Notes in `out` what the unit's method needs. */
static enum qp_method choose_method(const struct qp_step *step, const struct qp_traits *traits,
                                    const int32_t *channels, struct qp_tuned_output *out)
{
	int32_t exceptions = 0, overflows = 0, shifts_left = 0;
	bool proved = traits->floats;

	for (int i = 0; i < traits->vector_bytes; i++) {
		if (channels[i] < 0)
			continue;
		const struct qp_channel *channel = &step->channels->items[channels[i]];

		proved &= channel->fit.proved;
		exceptions |= channel->fit.excepts << i * QP_UNIT_VECTORS / traits->vector_bytes;
		overflows |= channel->fit.overflows;
		shifts_left |= channel->staircase.rescale.exponent > 0;
	}
	out->exceptions |= proved ? exceptions : 0;
	out->overflows |= proved ? overflows : 0;
	out->shifts_left |= proved ? 0 : shifts_left;
	out->methods |= (int32_t)(proved ? step->channels->float_method : QP_BY_INTEGERS);
	return proved ? step->channels->float_method : QP_BY_INTEGERS;
}

struct qp_tuned_output qp_plan_scales(struct qp_step *step, const struct qp_traits *traits,
                                      const int32_t *channels, int32_t units,
                                      struct qp_blob *scales)
{
	const size_t words = traits->vector_bytes, vector_words = words / QP_UNIT_VECTORS;
	size_t vectors = 1;
	struct qp_tuned_output out =
		qp_plan_output(step, traits, step->channels->items[0].staircase.out);
	uint8_t *methods = qp_allocate(&step->memory, units, 1);

	assert(vector_words > 0);
	if (traits->floats && !step->channels->float_method)
		prove_fits(step->channels);
	for (int32_t unit = 0; unit < units; unit++)
		methods[unit] = (uint8_t)choose_method(step, traits, channels + unit * words, &out);
	for (size_t i = 0; i < units * words; i++)
		if (channels[i] >= 0 && i % words / vector_words >= vectors)
			vectors = i % words / vector_words + 1;
	const size_t fields_bytes = QP_FIELD_COUNT(&out) * traits->vector_bytes;

	out.unit_bytes = (int32_t)(vectors * fields_bytes);
	out.methods_offset = units * out.unit_bytes;
	scales->bytes = (size_t)out.methods_offset + units;
	scales->data = qp_allocate(&step->memory, scales->bytes, 1);
	memcpy(scales->data + out.methods_offset, methods, units);
	for (size_t i = 0; i < units * words; i++)
		if (channels[i] >= 0)
			set_fields(&step->channels->items[channels[i]], traits, &out,
			           methods[i / words],
			           scales->data + i / words * out.unit_bytes +
			                   i % words / vector_words * fields_bytes +
			                   i % vector_words * 4);
	return out;
}

struct qp_tuned_output qp_plan_one_scale(struct qp_step *step, const struct qp_traits *traits,
                                         qp_channel_function *describe, struct qp_blob *scales)
{
	qp_describe_channels(step, 1, describe);
	return qp_plan_scales(step, traits,
	                      qp_allocate(&step->memory, traits->vector_bytes, sizeof(int32_t)), 1,
	                      scales);
}
