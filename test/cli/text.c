#include "loader/cli/common/common.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(text, .timeout = 60);

Test(text, only_controls_and_invalid_bytes_are_escaped)
{
	static const char *const cases[][2] = {
		{ "\"*/ $(x) <b> \\ 猫 é 😀", "\"*/ $(x) <b> \\ 猫 é 😀" },
		{ "\033[2J\n\x7f", "\\x1b[2J\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },                   /* a C1 control */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },          /* a line separator */
		{ "\xc0\xaf", "\\xc0\\xaf" },                   /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },          /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past U+10FFFF */
		{ "\xe7\x8c", "\\xe7\\x8c" },                   /* cut */
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		char *shown = qp_printable(cases[i][0]);

		cr_assert_str_eq(shown, cases[i][1]);
		free(shown);
	}
}

Test(text, json_keeps_exactly_the_text_that_jansson_calls_valid)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int round = 0; round < 50000; round++) {
		char text[5] = { 0 };

		for (size_t i = 0; i < 4; i++)
			text[i] = (char)(nrand48(seed) % (i && round % 2 ? 64 : 256) |
			                 (round % 2) << 7);
		json_t *valid = json_string(text);
		json_t *string = qp_json_text(text);
		if ((strcmp(json_string_value(string), text) == 0) != (valid != NULL))
			cr_assert_fail("round %d", round);
		json_decref(valid);
		json_decref(string);
	}
}
