#include <criterion/criterion.h>

#include "plugin/pack/program/constants.h"

Test(constants, entries_are_aligned_padded_and_shared)
{
	struct qp_constants *constants = qp_constants_open();
	uint8_t expected[192] = { 'a', 'b', 'c', [64] = 'a', 'b', [128] = 'a', 'b', 'd' };
	size_t bytes;

	cr_assert_eq(qp_constants_add(constants, "abc", 3), 0);
	cr_assert_eq(qp_constants_add(constants, "ab", 2), 64);
	cr_assert_eq(qp_constants_add(constants, "abc", 3), 0);
	cr_assert_eq(qp_constants_add(constants, "abd", 3), 128);
	cr_assert_eq(qp_constants_add(constants, "ab", 2), 64);

	const uint8_t *data = qp_constants_data(constants, &bytes);

	cr_assert_eq(bytes, sizeof(expected));
	cr_assert_arr_eq(data, expected, bytes);
	qp_constants_close(constants);
}
