/* The table of scales: for each channel, how its sum becomes a byte. */
#include <assert.h>
#include <string.h>

#include "plugin/kernels/plain/binary.h"
#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/fused/task.h"

/* Any sum but 0 saturates after a longer shift too, and the kernels' clamp needs the room. */
#define MAX_LEFT_SHIFT 12

static struct qp_channel convolved_channel(const struct qp_layer *layer, int32_t c)
{
	const struct qp_conv *p = &layer->conv;
	const int32_t taps = p->window.y.kernel * p->window.x.kernel;
	const int32_t depth = p->window.in.channels / p->groups;
	int64_t positive = 0, negative = 0;

	for (int32_t tap = 0; tap < taps; tap++) {
		for (int32_t k = 0; k < depth; k++) {
			int8_t weight = qp_conv_weight(layer, c, tap, k);

			*(weight < 0 ? &negative : &positive) += weight;
		}
	}
	const int64_t bias = p->bias[c] - p->in_zero * (positive + negative);

	return (struct qp_channel){
		.bias = (uint32_t)bias,
		.weight_sum = (int32_t)(uint32_t)(positive + negative),
		.staircase = { bias + positive * INT8_MIN + negative * INT8_MAX,
		               bias + positive * INT8_MAX + negative * INT8_MIN, p->rescales[c],
		               p->out },
	};
}

/* The kernel sums the bytes as x + 128. */
static struct qp_channel mean_channel(const struct qp_layer *layer)
{
	const struct qp_mean *p = &layer->mean;
	const int64_t count = qp_layer_window(layer).in.width;
	const int64_t low = count * (INT8_MIN - p->in_zero);

	return (struct qp_channel){
		.bias = (uint32_t)low,
		.staircase = { low,
		               low + count * UINT8_MAX,
		               p->rescale,
		               { p->out_zero, INT8_MIN, INT8_MAX } },
	};
}

static struct qp_channel binary_channel(const struct qp_layer *layer)
{
	const int64_t largest =
		layer->kernel == QP_MUL ? UINT8_MAX * UINT8_MAX : UINT8_MAX << QP_ADD_SHIFT;

	return (struct qp_channel){ .staircase = { -largest, largest, layer->binary.rescale,
		                                   layer->binary.out } };
}

void qp_find_channels(struct qp_job *job)
{
	const struct qp_layer *layer = job->layer;
	const bool binary =
		layer->kernel == QP_MUL || layer->kernel == QP_ADD || layer->kernel == QP_SUB;

	if (qp_layer_family(layer) == QP_FAMILY_PLAIN ||
	    !(binary || layer->kernel == QP_MEAN || qp_is_convolution(layer)))
		return;
	job->channel_count = qp_is_convolution(layer) ? layer->conv.window.out.channels : 1;
	job->channels = qp_allocate(&job->memory, job->channel_count, sizeof(*job->channels));
	for (int32_t c = 0; c < job->channel_count; c++)
		job->channels[c] = binary                     ? binary_channel(layer)
		                   : layer->kernel == QP_MEAN ? mean_channel(layer)
		                                              : convolved_channel(layer, c);
}

/* Ties round away from zero, so one line can follow the reference only on one side of it. */
static void prove_lines(struct qp_job *job)
{
	const struct qp_range out = job->channels[0].staircase.out;

	job->float_method = out.min >= out.zero ? QP_BY_FLOAT_BITS : QP_BY_SIGNED_FLOAT;
	for (struct qp_channel *c = job->channels; c < job->channels + job->channel_count; c++)
		c->line = qp_prove_line(&c->staircase, job->float_method);
}

struct qp_output qp_plan_output(const struct qp_job *job, const struct qp_traits *traits,
                                struct qp_range range)
{
	return (struct qp_output){
		.zero = range.zero + traits->flip,
		.min = range.min + traits->flip,
		.max = range.max + traits->flip,
		.flip = traits->flip ^ qp_encoding(job, traits, QP_RESULT),
	};
}

struct qp_rescale qp_tuned_rescale(struct qp_rescale rescale)
{
	return (struct qp_rescale){ rescale.multiplier,
		                    qp_clamp(rescale.exponent, INT32_MIN, MAX_LEFT_SHIFT) };
}

static void set_fields(const struct qp_channel *channel, const struct qp_traits *traits,
                       const struct qp_output *out, enum qp_method method, uint8_t *word)
{
	const struct qp_rescale rescale = qp_tuned_rescale(channel->staircase.rescale);
	uint32_t fields[] = {
		[QP_FIELD_BIAS] =
			channel->bias - (uint32_t)traits->flip * (uint32_t)channel->weight_sum,
		[QP_FIELD_MULTIPLIER] = (uint32_t)rescale.multiplier,
		[QP_FIELD_OFFSET] = (uint32_t)-rescale.exponent,
		[QP_FIELD_EXCEPTION] = channel->line.exception,
	};

	if (method != QP_BY_INTEGERS) {
		fields[QP_FIELD_BIAS] += channel->line.bias;
		memcpy(&fields[QP_FIELD_MULTIPLIER], &channel->line.multiplier, sizeof(*fields));
		memcpy(&fields[QP_FIELD_OFFSET], &channel->line.offset, sizeof(*fields));
	}
	for (int i = 0; i < QP_FIELD_COUNT(out); i++)
		memcpy(word + i * traits->vector_bytes, &fields[i], sizeof(*fields));
}

/* Notes in `out` what the unit's method needs. */
static enum qp_method choose_method(const struct qp_job *job, const struct qp_traits *traits,
                                    const int32_t *channels, struct qp_output *out)
{
	int32_t exceptions = 0, overflows = 0, shifts_left = 0;
	bool proved = traits->floats;

	for (int i = 0; i < traits->vector_bytes; i++) {
		if (channels[i] < 0)
			continue;
		const struct qp_channel *channel = &job->channels[channels[i]];

		proved &= channel->line.proved;
		exceptions |= channel->line.excepts << i * QP_UNIT_VECTORS / traits->vector_bytes;
		overflows |= channel->line.overflows;
		shifts_left |= channel->staircase.rescale.exponent > 0;
	}
	out->exceptions |= proved ? exceptions : 0;
	out->overflows |= proved ? overflows : 0;
	out->shifts_left |= proved ? 0 : shifts_left;
	out->methods |= (int32_t)(proved ? job->float_method : QP_BY_INTEGERS);
	return proved ? job->float_method : QP_BY_INTEGERS;
}

struct qp_output qp_plan_scales(struct qp_job *job, const struct qp_traits *traits,
                                const int32_t *channels, int32_t units, struct qp_blob *scales)
{
	const size_t words = traits->vector_bytes, vector_words = words / QP_UNIT_VECTORS;
	size_t vectors = 1;
	struct qp_output out = qp_plan_output(job, traits, job->channels[0].staircase.out);
	uint8_t *methods = qp_allocate(&job->memory, units, 1);

	assert(vector_words > 0);
	if (traits->floats && !job->float_method)
		prove_lines(job);
	for (int32_t unit = 0; unit < units; unit++)
		methods[unit] = (uint8_t)choose_method(job, traits, channels + unit * words, &out);
	for (size_t i = 0; i < units * words; i++)
		if (channels[i] >= 0 && i % words / vector_words >= vectors)
			vectors = i % words / vector_words + 1;
	const size_t fields_bytes = QP_FIELD_COUNT(&out) * traits->vector_bytes;

	out.unit_bytes = (int32_t)(vectors * fields_bytes);
	out.methods_offset = units * out.unit_bytes;
	scales->bytes = (size_t)out.methods_offset + units;
	scales->data = qp_allocate(&job->memory, scales->bytes, 1);
	memcpy(scales->data + out.methods_offset, methods, units);
	for (size_t i = 0; i < units * words; i++)
		if (channels[i] >= 0)
			set_fields(&job->channels[channels[i]], traits, &out, methods[i / words],
			           scales->data + i / words * out.unit_bytes +
			                   i % words / vector_words * fields_bytes +
			                   i % vector_words * 4);
	return out;
}

struct qp_output qp_plan_one_scale(struct qp_job *job, const struct qp_traits *traits,
                                   struct qp_blob *scales)
{
	return qp_plan_scales(job, traits,
	                      qp_allocate(&job->memory, traits->vector_bytes, sizeof(int32_t)), 1,
	                      scales);
}
