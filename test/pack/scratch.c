#include <criterion/criterion.h>
#include <stdlib.h>

#include "plugin/pack/program/scratch.h"

TestSuite(scratch, .timeout = 60);

Test(scratch, buffers_in_use_together_never_overlap)
{
	for (unsigned seed = 0; seed < 300; seed++) {
		struct qp_buffer buffers[40];
		unsigned state = seed;
		const size_t count = rand_r(&state) % 40;

		for (size_t i = 0; i < count; i++) {
			buffers[i].bytes = rand_r(&state) % (1 + seed * 3);
			buffers[i].alignment = (size_t)1 << rand_r(&state) % 7;
			buffers[i].first = rand_r(&state) % 20;
			buffers[i].last = buffers[i].first + rand_r(&state) % 6;
		}

		const size_t total = qp_scratch_plan(buffers, count);
		bool sound = true;

		for (const struct qp_buffer *a = buffers; a < buffers + count; a++) {
			sound &= a->offset % a->alignment == 0 && a->offset + a->bytes <= total;
			for (const struct qp_buffer *b = buffers; b < a; b++)
				sound &= a->last < b->first || b->last < a->first ||
				         a->offset + a->bytes <= b->offset ||
				         b->offset + b->bytes <= a->offset;
		}
		cr_assert(sound, "seed %u", seed);
	}
}

Test(scratch, a_long_chain_needs_two_buffers_and_a_crowd_needs_all)
{
	enum {
		COUNT = 50000
	};
	static struct qp_buffer buffers[COUNT];

	for (int i = 0; i < COUNT; i++)
		buffers[i] = (struct qp_buffer){ 640, 64, i, .last = i + 1 };
	cr_assert_eq(qp_scratch_plan(buffers, COUNT), 1280);
	for (int i = 0; i < COUNT; i++)
		buffers[i].last = COUNT;
	cr_assert_eq(qp_scratch_plan(buffers, COUNT), 640UL * COUNT);
}

Test(scratch, a_small_buffer_takes_a_gap)
{
	struct qp_buffer buffers[] = {
		{ 1024, 64, 0, .last = 1 },
		{ 512, 64, 1, .last = 2 },
		{ 256, 64, 2, .last = 3 },
	};

	cr_assert_eq(qp_scratch_plan(buffers, 3), 1536);
	cr_assert_eq(buffers[2].offset, 0);
}
