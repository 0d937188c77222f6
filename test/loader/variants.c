#include "test/loader/variants.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "loader/elf/image.h"
#include <internal/sha256.h>

#define SEED 5

static const char base_manifest[] =
	"{'format': 1, 'name': 'sums', 'form': 'fused', 'scratch_bytes': 4,"
	" 'source_sha256': '0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef',"
	" 'inputs': [{'name': 'x', 'type': 'int8', 'shape': [1, 3, 4, 1], 'scale': 0.5,"
	"             'zero_point': -128}],"
	" 'outputs': [{'name': 'y', 'type': 'int8', 'shape': [1, 4], 'scale': 0.25,"
	"              'zero_point': 2}],"
	" 'isas': ['rvv', 'avx2', 'portable'], 'labels': ['a', 'b', 'c', 'd'],"
	" 'picture': {'width': 4, 'height': 3, 'channels': 1, 'layout': 'hwc', 'resize': 'crop'},"
	" 'steps': [{'export': 'sum', 'operators': ['SUM'], 'shape': [4], 'macs': 12, 'rows': 4},"
	"           {'export': 'add', 'operators': ['ADD'], 'shape': [4], 'macs': 0, 'rows': 1}]}";

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	(void)fprintf(stderr, "cannot make a variant: %s\n", what);
	abort();
}

static json_t *parse(const char *text)
{
	char *quoted = strdup(text);
	json_error_t error;
	json_t *json;

	require(quoted, "no memory");
	for (char *quote = quoted; (quote = strchr(quote, '\''));)
		*quote = '"';
	json = json_loads(quoted, 0, &error);
	require(json, error.text);
	free(quoted);
	return json;
}

void expected_output(const void *input, unsigned addend, uint8_t output[OUTPUT_BYTES])
{
	memset(output, (int)addend, OUTPUT_BYTES);
	for (size_t i = 0; i < INPUT_BYTES; i++)
		output[i % OUTPUT_BYTES] += ((const uint8_t *)input)[i];
}

void expected_after(const void *before, const void *input, unsigned addend,
                    uint8_t output[OUTPUT_BYTES])
{
	expected_output(input, addend + (before ? 0 : INITIAL_SUM), output);
	for (size_t i = 0; before && i < INPUT_BYTES; i++)
		output[i % OUTPUT_BYTES] += ((const uint8_t *)before)[i];
}

static json_t *known_answer(struct variant variant)
{
	uint8_t inputs[2][INPUT_BYTES], outputs[2][OUTPUT_BYTES];
	uint32_t state = SEED;

	qplug_known_input(&state, false, inputs[0], INPUT_BYTES);
	qplug_known_input(&state, false, inputs[1], INPUT_BYTES);
	if (!variant.stateful) {
		expected_output(inputs[0], variant.addend, outputs[0]);
		return json_pack("{si,ss}", "seed", SEED, "sha256",
		                 qp_sha256_of(outputs, OUTPUT_BYTES).hex);
	}
	expected_after(NULL, inputs[0], variant.addend, outputs[0]);
	expected_after(inputs[0], inputs[1], variant.addend, outputs[1]);
	return json_pack("{si,si,ss}", "seed", SEED, "samples", 2, "sha256",
	                 qp_sha256_of(outputs, sizeof(outputs)).hex);
}

static void write_manifest(char *room, const struct settings *settings, struct variant variant)
{
	json_t *manifest = parse(base_manifest);
	json_t *replaced = parse(variant.changes ? variant.changes : "{}");
	const char *key;
	json_t *value;

	json_object_set_new(manifest, "constants_sha256",
	                    json_string(qp_sha256_of(settings, sizeof(*settings)).hex));
	json_object_set_new(manifest, "known_answer", known_answer(variant));
	if (variant.stateful)
		json_object_update_new(
			manifest, parse("{'format': 2, 'state_bytes': 4, 'warm_up_samples': 1}"));
	json_object_foreach(replaced, key, value) {
		if (json_is_null(value))
			json_object_del(manifest, key);
		else
			json_object_set(manifest, key, value);
	}
	require(json_dumpb(manifest, room, MANIFEST_ROOM - 1, 0) < MANIFEST_ROOM, "long manifest");
	json_decref(replaced);
	json_decref(manifest);
}

struct qplug_file *make_variant(struct variant variant)
{
	struct qplug_error error;
	struct qplug_file *file;
	struct qp_image image;
	struct qp_anchored anchored;
	struct settings *settings;
	size_t size;
	void *bytes;

	require(!qplug_file_open(FIXTURES "/model.so", &file, &error), error.message);
	size = qplug_file_size(file);
	bytes = malloc(size);
	require(bytes, "no memory");
	memcpy(bytes, qplug_file_bytes(file), size);
	qplug_file_close(file);
	require(!qp_image_read(&image, "model.so", bytes, size, &error) &&
	                !qp_image_follow_anchor(&image, &anchored, &error),
	        error.message);

	settings = (struct settings *)anchored.constants;
	settings->addend = variant.addend;
	settings->fault = variant.fault;
	if (variant.header_version)
		settings->header.version = variant.header_version;
	write_manifest((char *)image.manifest, settings, variant);
	settings->addend ^= variant.wrong_weights;
	if (variant.foreign)
		((Elf64_Ehdr *)bytes)->e_machine = EM_S390;
	require(!qplug_file_from_memory("sums.so", bytes, size - variant.cut_bytes, &file, &error),
	        error.message);
	free(bytes);
	return file;
}

size_t count_entries(const char *folder)
{
	DIR *listing = opendir(folder);
	size_t count = 0;

	require(listing, folder);
	for (const struct dirent *entry; (entry = readdir(listing));)
		count += entry->d_name[0] != '.';
	closedir(listing);
	return count;
}
