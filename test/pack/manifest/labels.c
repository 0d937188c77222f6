#include <criterion/criterion.h>
#include <internal/text.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "plugin/pack/manifest/labels/file.h"

/* `expected` is the labels as JSON, or a part of the refusal. */
static void expect_labels(const char *data, size_t bytes, size_t classes, const char *expected)
{
	struct qp_problems notes = { 0 }, problems = { 0 };
	struct qplug_tensor output = { 0 };

	qp_labels_parse((struct qp_label_file){ "f", data, bytes }, classes, &output, &notes.memory,
	                &notes, &problems);

	const char *const *names = output.labels;
	json_t *labels = names ? json_array() : NULL;

	for (size_t i = 0; names && i < classes; i++)
		json_array_append_new(labels, qp_text_json(names[i], QP_MEND_REPLACE));
	for (size_t i = 0; output.label_ids && i < classes; i++)
		json_array_append_new(labels, json_string(output.label_ids[i]));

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
	EXPECT("```\n# pets\ncat\nbig\302\240dog\n```\n", 2, PETS);
	EXPECT("cafe\314\201\n", 1, "[\"café\"]");
	EXPECT("cat\rbig dog\r", 2, PETS);
	EXPECT("\n cat\t\n\nbig dog\xc2\xa0\n", 2, PETS);
	EXPECT("\357\273\277cat\nbig dog\n", 2, PETS);
	EXPECT("\xff\xfe\x2b\x73\r\0\n\0z\0", 2, "[\"猫\",\"z\"]");
	EXPECT("\xfe\xff\x73\x2b\0\n\0z", 2, "[\"猫\",\"z\"]");
}

/* A list that is full at a power of two must not grow again for each line that it leaves out. */
Test(labels, blank_lines_take_no_memory)
{
	enum {
		LABELS = 4096
	};
	static char text[2 * LABELS + 20000];
	struct rusage before, after;

	memset(text, '\n', sizeof(text));
	for (size_t i = 0; i < LABELS; i++)
		text[2 * i] = 'a';
	getrusage(RUSAGE_SELF, &before);
	expect_labels(text, sizeof(text), LABELS, "\"a\"]");
	getrusage(RUSAGE_SELF, &after);
	cr_expect_lt(after.ru_maxrss - before.ru_maxrss, 200 << 10, "in KiB");
}

Test(labels, numbers_place_their_labels)
{
	EXPECT("0 cat\n1 big dog\n", 2, PETS);
	EXPECT("0: cat\n1:big dog\n", 2, PETS);
	EXPECT("0,cat\n1\tbig dog\n", 2, PETS);
	EXPECT("0. cat\n1. big dog\n", 2, PETS);
	EXPECT("\357\273\2771  big dog\r\n00 : cat\r\n", 2, PETS);
	EXPECT("0 7\n1 8\n", 2, "[\"7\",\"8\"]");
	EXPECT("2,big dog\n1,cat\n", 2, PETS);
	EXPECT("1,7up\n0,cat\n", 2, "[\"cat\",\"7up\"]");
	EXPECT("1.7up\n0.cat\n", 2, "[\"cat\",\"7up\"]");
	EXPECT("1,a, b\n0,c\n", 2, "[\"c\",\"a, b\"]");
	EXPECT("0 cat\n2 dog\n", 3, "[\"cat\",\"\",\"dog\"]");
	EXPECT("0 cat\n1 dog\n", 3, "has 2 labels, but the model has 3 classes; if class 0");
	EXPECT("0 cat\n0 dog\n", 2, "`dog` has the number 0; number the labels from 0 to 1");
	EXPECT("0: cat\n1: dog\n7: eel\n", 3, "`eel` has the number 7");
}

Test(labels, numbers_that_could_be_either_are_refused)
{
	EXPECT("2 cat\n1 dog\n", 2, "may be the classes' or a part of the labels");
	EXPECT("2 legs\n0 legs\n1 leg\n", 3, "may be the classes'");
	EXPECT("2 cat\n0 dog\neel\n", 3, "may be the classes'");
	EXPECT("{\"0\": 1, \"1\": 0}", 2, "both its keys and its values");
}

Test(labels, tables_are_read_as_spreadsheets_save_them)
{
	EXPECT("\"cat\"\n\"big dog\"\n", 2, PETS);
	EXPECT("'cat',\n'big dog',\n", 2, PETS);
	EXPECT("cat, big dog\n", 2, PETS);
	EXPECT("Label\ncat\nbig dog\n", 2, PETS);
	EXPECT("cat,0\nbig dog,1\n", 2, PETS);
	EXPECT("\"1\",\"big dog\"\n\"0\",\"cat\"\n", 2, PETS);
	EXPECT("sep=;\nPets;;\n;;\nnr;Tier;\n1;big dog;\n0;cat;\n", 2, PETS);
	EXPECT("index,mid,display_name\n0,/m/1,cat\n1,/m/2,big dog\n", 2, PETS);
	EXPECT("colour\tname\nred\tcat\nblue\tbig dog\n", 2, PETS);
	EXPECT("id,name\n0,cat\n2,\"a, \"\"b\"\"\"\n", 3, "[\"cat\",\"\",\"a, \\\"b\\\"\"]");
	EXPECT("1.0,big dog\n0E+00,cat\n", 2, PETS);
	EXPECT("１;big dog\n0,0;cat\n", 2, PETS);
	EXPECT("n/a,eel\n0,cat\n2,dog\n", 3, "the row `n/a,eel` has no class number");
	EXPECT("0,cat\n1,big dog\n,\n,\n", 2, PETS);
	EXPECT("0;x;cat\n1;y;dog\n", 2, "nothing says which holds the labels");
	EXPECT("id,name\n0,a, b\n1,c\n", 2, "put its label in quotes");
}

Test(labels, json_and_yaml_are_read)
{
	EXPECT("[\"cat\",\n\"big dog\"]", 2, PETS);
	EXPECT("{\"1\": \"big dog\",\n\"0\": \"cat\"}", 2, PETS);
	EXPECT("{\"big dog\": 1, \"cat\": 0}", 2, PETS);
	EXPECT("{1: 'big dog',\n 0: \"cat\"}", 2, PETS);
	EXPECT("{\"size\": 3, \"id2label\": {\"0\": \"cat\", \"1\": \"big dog\"}}", 2, PETS);
	EXPECT("{\"categories\": [{\"id\": 2, \"name\": \"big dog\"}, {\"id\": 1, \"name\": "
	       "\"cat\"}]}",
	       2, PETS);
	EXPECT("# pets\nnc: 2\nnames: [cat, big dog]\n", 2, PETS);
	EXPECT("names:\r\n  1: big dog\r\n  0: cat # small\r\n", 2, PETS);
	EXPECT("- cat\n- big dog\n", 2, PETS);
	EXPECT("[\"\\ud83d\\udc08\", 7]", 2, "[\"🐈\",\"7\"]");
	EXPECT("[\"cat\",\n\"dog\"", 2, "looks like JSON or YAML, but near line");
	EXPECT("[\"cat\"]\n[\"dog\"]", 1, "looks like JSON or YAML");
	EXPECT("{0: a, 0: b, 1: c}", 2, "a key comes twice");
	EXPECT("{\"a\": \"b\"}", 1, "entry 1 is no label");
}

Test(labels, wordnet_ids_are_kept_apart)
{
	EXPECT("other\nn00000012 cat, puss\n", 2, "[\"other\",\"cat, puss\",\"\",\"n00000012\"]");
	EXPECT("{\"0\": [\"n00000012\", \"cat\"]}", 1, "[\"cat\",\"n00000012\"]");
}

Test(labels, other_numbers_are_text)
{
	EXPECT("0\n1\n", 2, "[\"0\",\"1\"]");
	EXPECT("0\n1\n10\n2\n", 4, "[\"0\",\"1\",\"10\",\"2\"]");
	EXPECT("1 leg\n2 legs\n", 2, "[\"1 leg\",\"2 legs\"]");
	EXPECT("0 legs\n1 leg\n2 legs\n", 3, "[\"0 legs\",\"1 leg\",\"2 legs\"]");
	EXPECT("[PAD]\n,\n\"\n[END]\n", 4, "[\"[PAD]\",\",\",\"\\\"\",\"[END]\"]");
	EXPECT("cat, puss\ndog, hound\n", 2, "[\"cat, puss\",\"dog, hound\"]");
	EXPECT("none\n1,000\n2,000\n", 3, "[\"none\",\"1,000\",\"2,000\"]");
	EXPECT("1. cat\ndog\neel\n", 3, "[\"1. cat\",\"dog\",\"eel\"]");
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
	EXPECT("pets\na\nb\n", 2, "has 3 labels, but the model has 2 classes; if the first line");
	EXPECT("", 2, "has 0 labels");
	EXPECT("a\0\n\0b\0", 2, "is not text");
	EXPECT("\xff\xfez", 1, "is not text");
}
