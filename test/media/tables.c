#include "test/media/reading.h"

#include <criterion/criterion.h>
#include <internal/cells.h>

static void show(const struct qplug_sample *sample, const struct qp_conversion *tensors, void *out)
{
	float values[64];

	if (sample->time_text)
		fprintf(out, "%s:", sample->time_text);
	else if (sample->timed)
		fprintf(out, "%g:", sample->time);
	memcpy(values, tensors->inputs[0][0].data, tensors->inputs[0][0].bytes);
	for (size_t i = 0; i < tensors->inputs[0][0].bytes / sizeof *values; i++)
		fprintf(out, "%s%g", i ? " " : "", values[i]);
	fputc('|', out);
}

/* For a window of two rows. `expected` is all the windows, and then the start of any message. */
static void expect_bytes(uint32_t columns, uint32_t hop, const char *text, size_t size,
                         const char *expected)
{
	const struct qplug_tensor input = { .type = QPLUG_FLOAT32,
		                            .rank = 3,
		                            .shape = { 1, 2, columns },
		                            .elements = 2UL * columns,
		                            .bytes = 8UL * columns };
	const struct qplug_model_info model = { .name = "model",
		                                .input_count = 1,
		                                .inputs = &input };
	const struct qp_reading reading = { &(struct qplug_source_options){ .hop = hop },
		                            { &model },
		                            .model_count = 1 };
	struct qplug_error problem;
	char actual[2000] = "";
	FILE *out = fmemopen(actual, sizeof actual, "w");
	const bool good = read_all(&qp_medium_tables, reading, text, size, show, out, &problem);

	fputs(good ? "" : problem.message, out);
	fclose(out);
	if (expected[strlen(expected) - 1] != '|')
		actual[strlen(expected)] = '\0';
	cr_expect_str_eq(actual, expected, "%s gave %s", text, actual);
}

#define EXPECT(columns, text, expected) expect_bytes(columns, 0, text, sizeof(text) - 1, expected)

Test(tables, forms_of_one_table)
{
	const char *same = "1.5 -2 3 4000|";

	EXPECT(2, "1.5,-2\n3,4e3", same);
	EXPECT(2,
	       "\xef\xbb\xbf"
	       "a,b\r\n\"1.5\", -2,\r\n3,\"4,000\",\r\n\r\n\x1a",
	       same);
	EXPECT(2,
	       "sep=;\rRun 7\rRate;50\r\ra;b\r1,5;\xe2\x88\x92"
	       "2\r3;4.000\r",
	       same);
	EXPECT(2, "# a b\n 1.5  -2\n# restarted\n 3  4000\n", same);
	EXPECT(2, "a\tb\n1,5\t-2\na\tb\n3\t4 000\n", same);
	EXPECT(1,
	       "\xff\xfe"
	       "1\0\n\0-\0"
	       "2\0",
	       "1 -2|");
	EXPECT(2, "1.5,\t-2\n3,\t4000\t\n", same);
	EXPECT(2, "1,5\t;\t-2\n3\t;\t4000\n", same);
	EXPECT(1, "ecg\n0,5\n2\n", "0.5 2|");
	EXPECT(3, "0,1,2\n5,5,5\n6,6,6\n", "5 5 5 6 6 6|");
	EXPECT(3, "x,y,z\n0,1,2\n3,4,5\n", "0 1 2 3 4 5|");
	EXPECT(3, "time x y z\n0 1 2 3\n1 4 5 6\n", "0:1 2 3 4 5 6|");
}

Test(tables, a_separator_is_one_that_many_lines_have)
{
	cr_expect_str_eq(qp_separators_of("a.png,\tcat\nb.png,\tdog\n").list, ",");
	cr_expect_str_eq(qp_separators_of("a;1.png,cat\nb.png,dog\nc.png,\"d|e\"").list, ",");
	cr_expect_str_eq(qp_separators_of("0\tcat; kitty\r1\tdog; pup").list, "\t; ");
	cr_expect_str_eq(qp_separators_of("\t1").list, "\t");
	cr_expect_str_eq(qp_separators_of("").list, " ");
}

Test(tables, a_time_does_not_stand_in_for_a_missing_column)
{
	static const char *const headers[] = { "t,x", ",x", "index,x", "t,x", "load,x" };

	for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
		char text[400], *end = text + sprintf(text, "%s\n", headers[i]);

		for (int row = 0; row < 40; row++)
			end += sprintf(end, "%d,7\n", i == 3 && row == 20 ? 19 : row);
		expect_bytes(2, 38, text, strlen(text),
		             i < 3 ? "0 7 1 7|line 34: column 1 looks like" : "0 7 1 7|38 7 39 7|");
	}
}

Test(tables, windows_slide_by_the_hop)
{
	const char *text = "1\n2\n3\n4\n5\n";

	expect_bytes(1, 0, text, strlen(text), "1 2|3 4|");
	expect_bytes(1, 1, text, strlen(text), "1 2|2 3|3 4|4 5|");
	expect_bytes(1, 3, text, strlen(text), "1 2|4 5|");
	EXPECT(1, "x\n1\n", "it has 1 rows of readings, and the model takes 2");
}

Test(tables, time_columns)
{
	EXPECT(1, "0.5,7\n1,8\n1.5,9\n2,10\n", "0.5:7 8|1.5:9 10|");
	EXPECT(1, "x,Time (ms)\n7,20\n8,40\n", "20:7 8|");
	EXPECT(1, ",t,x\n0,5,7\n1,6,8\n", "5:7 8|");
	EXPECT(2, "T,RH\n20,50\n19,51\n", "20 50 19 51|");
	EXPECT(1, "31/01/2024,11:59:59 PM,7\n01/02/2024,12:00:00 AM,8\n", "11:59:59 PM:7 8|");
	EXPECT(1, "2024-10-27T02:59:59+02:00,7\n2024-10-27T02:00:00+01:00,8\n",
	       "2024-10-27T02:59:59+02:00:7 8|");
	EXPECT(1, "time,x\n9:00:00,1\n9:00:00,2\n9:00:01,3\n9:00:01,4\n",
	       "9:00:00:1 2|9:00:01:3 4|");
}

Test(tables, a_terminal_s_stamps_are_left_out)
{
	EXPECT(2,
	       "9:00:00.010 -> x,y\r\n9:00:00.010 -> -1,2\r\n9:00:00.047 -> 3,4\r\n9:00:01.000 ->",
	       "-1 2 3 4|");
	EXPECT(2, "09:00:00.010 > 1\t2\n09:00:00.010 > 3\t4\n", "1 2 3 4|");
	EXPECT(1,
	       "[2024-01-31 09:00:00.010] ms,x\n[2024-01-31 09:00:00.010] 20,7\n[09:00:05] 40,8\n",
	       "20:7 8|");
	EXPECT(1, "9:00:00 -7\n9:00:01 -8\n", "9:00:00:-7 -8|");
	EXPECT(1, "1\n5 -> 2\n", "line 2 has 3 columns");
}

Test(tables, rising_numbers_before_a_comma_are_not_taken_for_readings)
{
	char text[400] = "Ready\n";

	for (int i = 0; i < 40; i++)
		snprintf(text + strlen(text), 8, "%d,5\n", i);
	expect_bytes(1, 99, text, strlen(text), "0.5 1.5|line 34: the comma may mark decimals");
}

Test(tables, faults_name_their_line)
{
	EXPECT(2, "time,a\n0,1\n1,2\n",
	       "line 2 has 1 column beside the time, and the model takes 2");
	EXPECT(2, "1,2\n3,4\n5,6,7\n", "1 2 3 4|line 3 has 3 columns");
	EXPECT(2, "9,2,3\n4,5,6\n", "line 2 has 3 columns, and the model takes 2");
	EXPECT(2, "a,b\n1,\n3,4\n5,6\n", "line 2 has a gap: column 2");
	EXPECT(2, "1,oops\n3,4\n5,6\n", "line 1: column 2 holds 'oops'");
	EXPECT(1, "9:00:00,\n9:00:01,1\n9:00:02,2\n", "line 1 has a gap: column 2");
	EXPECT(1, "NaN\n1\n2\n", "line 1 has a gap");
	EXPECT(1, "1\n\n2\n", "line 2 is a gap");
	EXPECT(1, "t,x\n0,1\n1,1\n2,1\n4,1\n", "0:1 1|line 5 follows a gap");
	EXPECT(1, "t,x\n1,1\n0,1\n", "line 3 goes back in time");
	EXPECT(2, "1,234\t5\n1\t2\n", "line 1: the comma in '1,234'");
	EXPECT(2, "0.5;1\n0,5;1\n", "line 2: column 1 holds '0,5'");
	EXPECT(1, "1\n2\0\n", "line 2 is not text");
}
