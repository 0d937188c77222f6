/* Runs a fused plugin with one input and one output on the samples of standard input. */
#include <dlfcn.h>
#include <qplug/abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int condition, const char *problem)
{
	if (!condition) {
		fprintf(stderr, "%s\n", problem);
		exit(EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	require(argc == 5, "usage: dlopen_host ./PLUGIN INPUT_BYTES OUTPUT_BYTES SCRATCH_BYTES");
	void *handle = dlopen(argv[1], RTLD_NOW);
	qplug_abi_query query = handle ? (qplug_abi_query)dlsym(handle, QPLUG_ABI_QUERY_SYMBOL) : 0;
	require(query != NULL, dlerror());

	const struct qplug_abi_environment environment = { 0 };
	const struct qplug_abi_library_v6 *library = (const void *)query(6, &environment);
	require(library && library->header->version == 6, "the header version is not 6");
	qplug_abi_export infer = NULL;
	for (uint32_t i = 0; library->exports.names && i < library->exports.count; i++)
		if (strcmp(library->exports.names[i], "infer") == 0)
			infer = library->exports.ptrs[i];
	require(infer != NULL, "there is no export named infer");

	size_t bytes[3];
	void *bindings[3];
	for (int i = 0; i < 3; i++) {
		bytes[i] = strtoul(argv[i + 2], NULL, 10);
		require((bindings[i] = calloc(1, bytes[i] + 1)) != NULL, "out of memory");
	}
	const struct qplug_abi_workgroup workgroup = { 0 };
	const struct qplug_abi_dispatch dispatch = {
		.workgroup_count_x = 1,
		.workgroup_count_y = 1,
		.workgroup_count_z = 1,
		.binding_count = 3,
		.binding_ptrs = bindings,
		.binding_lengths = bytes,
	};
	for (size_t got; (got = fread(bindings[0], 1, bytes[0], stdin)) > 0;) {
		require(got == bytes[0], "the input ends inside a sample");
		require(infer(&environment, &dispatch, &workgroup) == 0, "the sizes are wrong");
		fwrite(bindings[1], 1, bytes[1], stdout);
	}
	for (int i = 0; i < 3; i++)
		free(bindings[i]);
	return ferror(stdin) || fflush(stdout) || ferror(stdout) || dlclose(handle);
}
