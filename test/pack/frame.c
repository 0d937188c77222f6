/* The contract of a plugin's exports, on the plugins that `make` builds. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include <qplug/qplug.h>

#define SAMPLES 5
#define MAX_WORKGROUPS 7
#define GARBAGE 0x5a

enum {
	INPUT,
	OUTPUT,
	SCRATCH,
	BINDING_COUNT
};

static struct qplug_model *model;
static const struct qplug_model_info *info;
static void *pointers[BINDING_COUNT];
static size_t lengths[BINDING_COUNT];
static struct qplug_abi_dispatch dispatch;

static void size_for(size_t samples, uint32_t workgroups)
{
	lengths[INPUT] = samples * info->inputs[0].bytes;
	lengths[OUTPUT] = samples * info->outputs[0].bytes;
	lengths[SCRATCH] = workgroups * info->scratch_bytes;
	dispatch = (struct qplug_abi_dispatch){ .workgroup_count_x = workgroups,
		                                .binding_count = BINDING_COUNT,
		                                .binding_ptrs = pointers,
		                                .binding_lengths = lengths };
}

static void open_plugin(const char *path)
{
	struct qplug_error error;
	uint32_t seed = 5;

	cr_assert(!qplug_model_open(path, NULL, &model, &error), "%s", error.message);
	info = qplug_model_info(model);
	size_for(SAMPLES, MAX_WORKGROUPS);
	for (int i = 0; i < BINDING_COUNT; i++) {
		pointers[i] = malloc(lengths[i]);
		cr_assert(pointers[i]);
		memset(pointers[i], GARBAGE, lengths[i]);
	}
	qplug_known_input(&seed, false, pointers[INPUT], lengths[INPUT]);
}

static void open_fused(void)
{
	open_plugin(BUILD_FOLDER "/plugin/models/fashion_small.so");
}

static void open_staged(void)
{
	open_plugin(BUILD_FOLDER "/plugin/models/fashion_staged.so");
}

static void close_plugin(void)
{
	for (int i = 0; i < BINDING_COUNT; i++)
		free(pointers[i]);
	qplug_model_close(model);
}

static int call(size_t ordinal, struct qplug_abi_workgroup workgroup)
{
	const struct qplug_library *library = qplug_model_library(model);

	return qplug_library_export(library, ordinal)(qplug_library_environment(library), &dispatch,
	                                              &workgroup);
}

static bool untouched(int binding, size_t from, size_t to)
{
	for (; from < to; from++)
		if (((uint8_t *)pointers[binding])[from] != GARBAGE)
			return false;
	return true;
}

static void expect_refusal(size_t ordinal, const char *why)
{
	cr_expect_neq(call(ordinal, (struct qplug_abi_workgroup){ 0 }), 0, "%s", why);
	cr_expect(untouched(OUTPUT, 0, SAMPLES * info->outputs[0].bytes) &&
	                  untouched(SCRATCH, 0, MAX_WORKGROUPS * info->scratch_bytes),
	          "%s", why);
	size_for(1, 1);
}

Test(frame, wrong_bindings_are_refused, .init = open_fused, .fini = close_plugin)
{
	for (size_t ordinal = 0; ordinal <= info->step_count; ordinal++) {
		size_for(1, 1);
		dispatch.binding_count--;
		expect_refusal(ordinal, "too few bindings");
		dispatch.binding_count++;
		expect_refusal(ordinal, "too many bindings");
		for (int i = 0; i < BINDING_COUNT; i++) {
			lengths[i]--;
			expect_refusal(ordinal, "a short binding");
		}
		lengths[INPUT]++;
		expect_refusal(ordinal, "a partial sample");
		lengths[INPUT] = 0;
		expect_refusal(ordinal, "no sample");
		lengths[INPUT] *= 2;
		expect_refusal(ordinal, "output for one sample of two");
		dispatch.workgroup_count_x = 0;
		expect_refusal(ordinal, "no workgroup");
	}
	dispatch.workgroup_count_x = 2;
	expect_refusal(0, "scratch for one workgroup of two");
	size_for(2, 1);
	expect_refusal(1, "two samples for a step");
}

Test(frame, each_workgroup_keeps_to_its_share, .init = open_fused, .fini = close_plugin)
{
	const size_t bytes = info->outputs[0].bytes, scratch = info->scratch_bytes;
	uint8_t *out = pointers[OUTPUT], expected[SAMPLES * 10];

	size_for(SAMPLES, 1);
	cr_assert_eq(lengths[OUTPUT], sizeof(expected));
	cr_assert_eq(call(0, (struct qplug_abi_workgroup){ .workgroup_id_y = 1 }), 0);
	cr_assert(untouched(OUTPUT, 0, sizeof(expected)));
	cr_assert_eq(call(0, (struct qplug_abi_workgroup){ 0 }), 0);
	memcpy(expected, out, sizeof(expected));
	for (uint32_t count = 2; count <= MAX_WORKGROUPS; count++) {
		size_for(SAMPLES, count);
		for (uint32_t id = 0; id < count; id++) {
			const size_t from = id * SAMPLES / count * bytes;
			const size_t to = (id + 1) * SAMPLES / count * bytes;

			memset(out, GARBAGE, lengths[OUTPUT]);
			memset(pointers[SCRATCH], GARBAGE, lengths[SCRATCH]);
			cr_assert_eq(call(0, (struct qplug_abi_workgroup){ .workgroup_id_x = id }),
			             0);
			cr_assert(!memcmp(out + from, expected + from, to - from));
			cr_assert(untouched(OUTPUT, 0, from) &&
			          untouched(OUTPUT, to, lengths[OUTPUT]));
			cr_assert(untouched(SCRATCH, 0, id * scratch) &&
			          untouched(SCRATCH, (id + 1) * scratch, lengths[SCRATCH]));
		}
	}
}

Test(frame, a_stage_takes_only_its_own_constants, .init = open_staged, .fini = close_plugin)
{
	const struct qplug_stage *accumulate = &info->stages[1];
	uint32_t constants[3];

	cr_assert_eq(accumulate->constant_count, 3);
	size_for(1, 1);
	expect_refusal(1, "no constants");
	for (int changed = 0; changed <= 3; changed++) {
		memcpy(constants, accumulate->constants, sizeof(constants));
		dispatch.constants = constants;
		dispatch.constant_count = 3;
		if (changed < 3) {
			constants[changed] += 64;
			expect_refusal(1, "another offset");
		}
	}
	cr_assert_eq(call(1, (struct qplug_abi_workgroup){ 0 }), 0);
}
