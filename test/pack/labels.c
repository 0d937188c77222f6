#include <criterion/criterion.h>
#include <internal/text.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/pack/manifest/labels.h"

/* `expected` is the labels as JSON, or a part of the refusal. */
static void expect_labels(const char *data, size_t bytes, size_t classes, const char *expected)
{
	struct qp_problems notes = { 0 }, problems = { 0 };
	const char **names = qp_labels_parse((struct qp_label_file){ "f", data, bytes }, classes,
	                                     &notes.memory, &notes, &problems);
	json_t *labels = names ? json_array() : NULL;

	for (size_t i = 0; names && i < classes; i++)
		json_array_append_new(labels, qp_text_json(names[i], QP_MEND_REPLACE));

	char *text = json_dumps(labels, JSON_COMPACT);
	const char *actual = labels ? text : problems.lines[0];

	cr_expect(strstr(actual, expected), "got %s, expected %s", actual, expected);
	free(text);
	json_decref(labels);
	qp_problems_release(&notes);
	qp_problems_release(&problems);
}

#define EXPECT(literal, classes, expected)                                                         \
	expect_labels(literal, sizeof(literal) - 1, classes, expected)
#define PETS "[\"cat\",\"big dog\"]"

Test(labels, every_way_to_save_a_file_reads_alike)
{
	EXPECT("cat\nbig dog\n", 2, PETS);
	EXPECT("cat\nbig dog", 2, PETS);
	EXPECT("cat\r\nbig dog\r\n\r\n \r\n", 2, PETS);
	EXPECT("cat\rbig dog\r", 2, PETS);
	EXPECT("\n cat\t\n\nbig dog\xc2\xa0\n", 2, PETS);
	EXPECT("\357\273\277cat\nbig dog\n", 2, PETS);
	EXPECT("\xff\xfe\x2b\x73\r\0\n\0z\0", 2, "[\"猫\",\"z\"]");
	EXPECT("\xfe\xff\x73\x2b\0\n\0z", 2, "[\"猫\",\"z\"]");
}

Test(labels, numbers_place_their_labels)
{
	EXPECT("0 cat\n1 big dog\n", 2, PETS);
	EXPECT("0: cat\n1:big dog\n", 2, PETS);
	EXPECT("0,cat\n1\tbig dog\n", 2, PETS);
	EXPECT("0. cat\n1. big dog\n", 2, PETS);
	EXPECT("\357\273\2771  big dog\r\n00 : cat\r\n", 2, PETS);
	EXPECT("0 7\n1 8\n", 2, "[\"7\",\"8\"]");
	EXPECT("1 cat\n2 dog\n", 2, "line 2 has the number 2; number the labels from 0 to 1");
	EXPECT("0 cat\n0 dog\n", 2, "line 2 has the number 0");
	EXPECT("0 cat\n1 dog\n7 eel\n", 3, "line 3 has the number 7");
}

Test(labels, other_numbers_are_text)
{
	EXPECT("0\n1\n", 2, "[\"0\",\"1\"]");
	EXPECT("30 km/h\n50 km/h\n", 2, "[\"30 km/h\",\"50 km/h\"]");
	EXPECT("0 cat\ndog\n", 2, "[\"0 cat\",\"dog\"]");
	EXPECT("0,5 l\n1,5 l\n", 2, "[\"0,5 l\",\"1,5 l\"]");
	EXPECT("0.5 l\n1.5 l\n", 2, "[\"0.5 l\",\"1.5 l\"]");
}

Test(labels, windows_1252_reads_as_its_utf8_twin)
{
	EXPECT("caf\xe9\xa0\r\nb\x9cuf \x80\r\n", 2, "[\"café\",\"bœuf €\"]");
}

Test(labels, a_stray_byte_changes_only_its_own_label)
{
	EXPECT("big cat\x81\ncafé\n", 2, "[\"big cat\uFFFD\",\"café\"]");
}

Test(labels, other_code_pages_are_not_guessed_at)
{
	EXPECT("\xea\xee\xf2\n\xef\xb8\xf1\n", 2, "is not UTF-8 text"); /* Windows-1251 */
	EXPECT("\x82\xcb\x82\xb1\n\x8c\xa2\n", 2, "is not UTF-8 text"); /* Shift JIS */
}

Test(labels, refusals_name_the_cause)
{
	EXPECT("a\nb\n", 3, "has 2 labels, but the model has 3 classes; if class 0");
	EXPECT("name\na\nb\n", 2, "has 3 labels, but the model has 2 classes; if the first line");
	EXPECT("", 2, "has 0 labels");
	EXPECT("a\0\n\0b\0", 2, "is not text");
	EXPECT("\xff\xfez", 1, "is not text");
}
