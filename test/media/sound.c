#include "test/media/reading.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
	RATE = QPLUG_SOUND_RATE,
	CHANNELS = QPLUG_SOUND_CHANNELS
};

static const struct qplug_tensor one_frame = { .elements = 40, .bytes = 40 };
static const struct qplug_tensor three_frames = { .elements = 120, .bytes = 120 };
static const struct qplug_sound fast = { .step_ms = 10, .wake_word = "word" };
static const struct qplug_sound slow = { .step_ms = 20, .wake_word = "word" };
static const struct qplug_model_info newer = { "newer", .inputs = &three_frames, .sound = &fast };
static const struct qplug_model_info older = { "older", .inputs = &one_frame, .sound = &slow };

/* A second of noise, whose loudness changes every 50 ms. */
static const int16_t *noise(void)
{
	static int16_t values[RATE];
	uint32_t state = 1;

	for (int i = 0; i < RATE; i++) {
		state = state * 1664525 + 1013904223;
		values[i] = (int16_t)((int16_t)(state >> 16) >> (i / 800 * 7 % 16));
	}
	return values;
}

/* The digest is of what the pymicro-features wheel gives. */
Test(sound, features_are_exact_however_the_sound_is_cut)
{
	const int16_t *values = noise();

	for (size_t piece = 1; piece < 2UL * RATE; piece = piece * 5 + 2) {
		struct qplug_front_end *front_end;
		uint32_t digest = 0;

		cr_assert_not(qplug_front_end_open(&newer, 0, &front_end, NULL));
		for (size_t at = 0; at < RATE; at += piece) {
			struct qplug_pcm pcm = { values + at, MIN(piece, RATE - at) };

			for (const uint8_t *input;
			     (input = qplug_front_end_next(front_end, &pcm));) {
				for (size_t i = 0; i < three_frames.bytes; i++)
					digest = digest * 31 + input[i];
				cr_assert_gt(qplug_front_end_time(front_end) * RATE,
				             (double)at + 0.5, "the sample waited for later sound");
			}
		}
		cr_expect_null(qplug_front_end_pad(front_end));
		cr_expect_eq(digest, 745988648U, "in pieces of %zu", piece);
		qplug_front_end_close(front_end);
	}
}

/* So is this digest, of whole numbers: the wheel's features times 25.6. */
Test(sound, a_float_model_gets_features_that_are_not_quantized)
{
	const struct qplug_tensor input = { .type = QPLUG_FLOAT32, .elements = 40, .bytes = 160 };
	const struct qplug_model_info info = { "float", .inputs = &input, .sound = &fast };
	struct qplug_pcm pcm = { noise(), RATE };
	struct qplug_front_end *front_end;
	uint32_t digest = 0;

	cr_assert_not(qplug_front_end_open(&info, 0, &front_end, NULL));
	for (const float *frame; (frame = qplug_front_end_next(front_end, &pcm));)
		for (size_t i = 0; i < CHANNELS; i++)
			digest = digest * 31 + (uint32_t)(frame[i] * 256 / 10);
	cr_expect_eq(digest, 3887680835U);
	qplug_front_end_close(front_end);
}

struct heard {
	size_t counts[2];
	double last_time;
	int8_t features[2][RATE];
};

static void keep(const struct qplug_sample *sample, const struct qp_conversion *tensors,
                 void *context)
{
	struct heard *heard = context;

	cr_assert(sample->timed && sample->time > heard->last_time);
	heard->last_time = sample->time;
	for (size_t m = 0; m < tensors->reading->model_count; m++) {
		const struct qplug_buffer *input = tensors->inputs[m];

		if (!(sample->absent >> m & 1))
			memcpy(heard->features[m] + heard->counts[m]++ * input->bytes, input->data,
			       input->bytes);
	}
}

static struct qplug_error problem;

static bool hear(const struct qp_medium *medium, const struct qplug_model_info *model,
                 const void *bytes, size_t size, struct heard *heard)
{
	const struct qp_reading reading = { &(struct qplug_source_options){ 0 },
		                            { model },
		                            .model_count = 1 };

	*heard = (struct heard){ 0 };
	return read_all(medium, reading, bytes, size, keep, heard, &problem);
}

Test(sound, each_of_two_models_hears_what_it_would_alone)
{
	struct qplug_source_options options = { 0 };
	const struct qp_reading reading = { &options, { &older, &newer }, .model_count = 2 };
	struct heard both = { 0 }, alone;

	cr_assert_not(
		read_all(&qp_medium_pcm, reading, noise(), 2UL * RATE, keep, &both, &problem));
	cr_expect(strstr(problem.message, "different paces"));
	options.uneven = true;
	cr_assert(read_all(&qp_medium_pcm, reading, noise(), 2UL * RATE, keep, &both, &problem));
	cr_expect(both.counts[0] == 49 && both.counts[1] == 32);
	for (size_t m = 0; m < 2; m++) {
		cr_assert(hear(&qp_medium_pcm, reading.models[m], noise(), 2UL * RATE, &alone));
		cr_expect_arr_eq(both.features[m], alone.features[0], RATE);
	}
}

Test(sound, a_short_clip_is_padded_and_an_empty_one_refused)
{
	int16_t padded[800] = { 0 };
	struct heard clip, whole;

	memcpy(padded, noise(), 600);
	cr_assert(hear(&qp_medium_pcm, &newer, padded, 600, &clip));
	cr_assert(hear(&qp_medium_pcm, &newer, padded, sizeof padded, &whole));
	cr_expect(clip.counts[0] == 1 && clip.last_time == 0.05);
	cr_expect_arr_eq(clip.features, whole.features, RATE);
	cr_expect_not(hear(&qp_medium_pcm, &newer, "", 0, &clip));
	cr_expect_not(hear(&qp_medium_sound,
	                   &(struct qplug_model_info){ "deaf", .inputs = &one_frame }, "", 0,
	                   &clip));
	cr_expect(strstr(problem.message, "--sound"));
}

/* A second of WAV, in which the channels differ but have the mean `values`. Returns its size. */
static size_t write_wav(uint8_t *file, const int16_t *values, uint32_t rate, uint32_t channels,
                        uint32_t bytes, bool is_float)
{
	const uint32_t frame = channels * bytes, size = rate * frame;
	const uint32_t header[] = { 0,    36 + size, 0,
		                    0,    16,        (is_float ? 3 : 1) | channels << 16,
		                    rate, size,      frame | bytes << 19,
		                    0,    size };
	uint8_t *at = mempcpy(file, header, sizeof header);

	/* NOLINTBEGIN(*-not-null-terminated-result) */
	memcpy(file, "RIFF", 4);
	memcpy(file + 8, "WAVEfmt ", 8);
	memcpy(file + 36, "data", 4);
	/* NOLINTEND(*-not-null-terminated-result) */
	for (uint32_t i = 0; i < rate * channels; i++) {
		const int16_t mean = values[i / channels];
		const int apart = channels == 2 && abs(mean) < 30000 ? 1000 : 0;
		const int32_t value = (mean + (i % 2 ? apart : -apart)) * 65536;
		const float real = (float)value * 0x1p-31F;

		at = mempcpy(at, is_float ? (const char *)&real : (const char *)&value + 4 - bytes,
		             bytes);
	}
	return sizeof header + size;
}

static uint8_t wav[44 + 8 * 48000];

Test(sound, depth_and_channels_change_nothing)
{
	struct heard plain, other;

	cr_assert(hear(&qp_medium_pcm, &newer, noise(), 2UL * RATE, &plain));
	for (uint32_t form = 0; form < 16; form++) {
		const size_t size = write_wav(wav, noise(), RATE, 1 + form / 4 % 2,
		                              MIN(2 + form % 4, 4), form % 4 == 3);

		cr_assert(hear(form < 8 ? &qp_medium_sound : &qp_medium_pcm, &newer, wav, size,
		               &other),
		          "%s", problem.message);
		cr_expect_arr_eq(other.features, plain.features, RATE, "form %u", form);
	}
}

Test(sound, another_rate_keeps_pitch_and_length)
{
	static const uint32_t rates[] = { RATE, 8000, 44100, 48000 };
	static int16_t tone[48000];
	struct heard plain, other;

	for (size_t r = 0; r < 4; r++) {
		for (uint32_t i = 0; i < rates[r]; i++)
			tone[i] = (int16_t)lround(9000 * sin(2 * M_PI * 1000 * i / rates[r]));
		cr_assert(hear(&qp_medium_sound, &older, wav,
		               write_wav(wav, tone, rates[r], 1, 2, false), &other));
		if (r == 0)
			plain = other;
		cr_expect_eq(other.counts[0], 49);
		/* The tone lies between these two channels. */
		for (size_t i = 10 * CHANNELS + 11; i < 10 * CHANNELS + 13; i++)
			cr_expect(plain.features[0][i] > -100 &&
			                  abs(other.features[0][i] - plain.features[0][i]) <= 1,
			          "%u Hz", rates[r]);
	}
	cr_expect_not(
		hear(&qp_medium_pcm, &older, wav, write_wav(wav, tone, 999, 1, 2, false), &other));
	cr_expect(strstr(problem.message, "limits"));
}
