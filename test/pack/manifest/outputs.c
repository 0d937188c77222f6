#include <criterion/criterion.h>
#include <internal/manifest_keys.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/pack/manifest/outputs.h"

static struct qp_problems said;

static void release(void)
{
	qp_problems_release(&said);
}

TestSuite(outputs, .fini = release);

/* An option's argument for a file with this text. */
static const char *labels(const char *prefix, const char *text)
{
	const int fd = memfd_create("labels", 0);

	cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
	return qp_format(&said.memory, "%s/proc/self/fd/%d", prefix, fd);
}

/* The model's outputs are `size` (3, linear), `colour` (3, softmax), `ripe` (one sigmoid), `has` (4
 * sigmoids) and `map` (2 by 2, softmax). `expected` is a part of their kinds, or of what was said.
 */
static void expect_outputs(struct qp_pack_options options, const char *expected)
{
	struct qp_layer layers[] = {
		{ .operator_name = "FULLY_CONNECTED", .outputs = { 0 }, .output_count = 1 },
		{ .operator_name = "SOFTMAX", .outputs = { 5 }, .output_count = 1 },
		{ .operator_name = "DEQUANTIZE",
		  .inputs = { 5 },
		  .outputs = { 1 },
		  .output_count = 1 },
		{ .operator_name = "LOGISTIC", .outputs = { 2 }, .output_count = 1 },
		{ .operator_name = "LOGISTIC", .outputs = { 3 }, .output_count = 1 },
		{ .operator_name = "SOFTMAX", .outputs = { 4 }, .output_count = 1 },
	};
	struct qplug_tensor outputs[] = {
		{ "size", .rank = 1, .shape = { 3 }, .elements = 3 },
		{ "colour", .rank = 2, .shape = { 1, 3 }, .elements = 3 },
		{ "ripe", .rank = 1, .shape = { 1 }, .elements = 1 },
		{ "has", .rank = 1, .shape = { 4 }, .elements = 4 },
		{ "map", .rank = 2, .shape = { 2, 2 }, .elements = 4 },
	};
	struct qp_tensor tensors[6];
	struct qp_port ports[5];
	const struct qp_graph graph = { .tensors = tensors,
		                        .layers = layers,
		                        .layer_count = 6,
		                        .outputs = ports,
		                        .output_count = 5 };
	const struct qp_manifest_source source = {
		&graph,       &options, &(struct qp_embedded){ .damaged = false },
		&said.memory, &said,    &said
	};
	struct qplug_model_info info = { 0 };
	const char *actual = "";

	for (int i = 0; i < 5; i++) {
		tensors[i] = (struct qp_tensor){ .storage = i };
		ports[i] = (struct qp_port){ outputs[i].name, i };
	}
	said.count = 0;

	const bool described = qp_outputs_describe(&info, outputs, &source);

	for (int i = 0; described && i < 5; i++)
		actual = qp_format(&said.memory, "%s%s/%zu ", actual, qp_kind_name(outputs[i].kind),
		                   outputs[i].label_count);
	actual = qp_format(&said.memory, "%s%s", actual, said.count ? said.lines[0] : "");
	cr_expect(strstr(actual, expected), "got %s, expected %s", actual, expected);
}

#define LABELS(prefix, text)                                                                       \
	((struct qp_pack_options){ .label_files = { labels(prefix, text) }, .label_file_count = 1 })
#define KIND(text) ((struct qp_pack_options){ .kinds = { text }, .kind_count = 1 })

Test(outputs, shape_alone_makes_no_classifier)
{
	expect_outputs((struct qp_pack_options){ 0 }, "values/0 classes/0 tags/0 tags/0 values/0");
}

Test(outputs, labels_go_where_they_fit_and_say_so)
{
	expect_outputs(LABELS("", "a\nb\nc"), "values/0 classes/3 tags/0");
	expect_outputs(LABELS("", "a\nb\nc"), "went to the output `colour`");
	expect_outputs(LABELS("", "no\nyes"), "classes/0 classes/2 tags/0");
	expect_outputs(LABELS("", "ripe"), "classes/0 tags/1 tags/0");
	expect_outputs(LABELS("", "a\nb\nc\nd"), "tags/4 values/0");
	expect_outputs(LABELS("", "a\nb\nc\nd\ne"), "has 5 labels, but the model has 3 classes");
}

Test(outputs, options_name_an_output)
{
	expect_outputs(LABELS("size=", "a\nb\nc"), "classes/3 classes/0");
	expect_outputs(LABELS("sise=", "a\nb\nc"), "names no output; they are `size`, `colour`");
	expect_outputs(KIND("size=classes"), "classes/0 classes/0 tags/0");
	expect_outputs(KIND("has=values"), "tags/0 values/0 values/0");
	expect_outputs(KIND("values"), "say which output is meant");
	expect_outputs(KIND("map=classes"), "not one list of scores");
}
