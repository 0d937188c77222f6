/* Assertions on calls that report to this file's `error`. */
#ifndef QP_TEST_LOADER_EXPECT_H
#define QP_TEST_LOADER_EXPECT_H

#include <string.h>

#include <criterion/criterion.h>

#include "test/loader/variants.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static struct qplug_error error;

#define OK(call) cr_assert_eq(call, QPLUG_OK, "%s", error.message)

#define REFUSED(call, expected, words)                                                             \
	do {                                                                                       \
		error = (struct qplug_error){ 0 };                                                 \
		cr_assert_eq(call, QPLUG_ERROR_##expected, "wanted `%s`, got `%s`", words,         \
		             error.message);                                                       \
		cr_assert_eq(error.status, QPLUG_ERROR_##expected);                                \
		cr_assert(strstr(error.message, words), "no `%s` in `%s`", words, error.message);  \
	} while (0)

static inline enum qplug_status load_variant(struct variant variant,
                                             const struct qplug_options *options,
                                             struct qplug_model **model)
{
	struct qplug_file *file = make_variant(variant);
	const enum qplug_status status = qplug_model_load(file, options, model, &error);

	qplug_file_close(file);
	return status;
}

/* A swap if there is no share. */
static inline enum qplug_status offer(struct qplug_slot *slot, struct variant variant,
                                      const struct qplug_share *share)
{
	struct qplug_file *file = make_variant(variant);
	const enum qplug_status status = share ? qplug_slot_stage(slot, file, *share, &error)
	                                       : qplug_slot_swap(slot, file, &error);

	qplug_file_close(file);
	return status;
}

#endif
