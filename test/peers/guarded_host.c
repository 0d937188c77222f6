/*
 * A host that is as awkward as the contract allows, for any architecture that has a C library.
 *
 *   guarded_host PLUGIN VERSION HOST_BITS
 *       prints the CPU path that the query picks, then every path that it grants
 *   guarded_host PLUGIN VERSION HOST_BITS PATH INPUT_COUNT BYTES,...
 *                RESET ORDINAL,WORKGROUPS[,CONSTANT...]...
 *       makes those calls for each sample on standard input, and writes the outputs. RESET is the
 *       call that starts the state, which is then the last binding, or "-" for a plugin without
 * any.
 *
 * Bindings lie between guard pages: against one, against the other, or at an odd address. Outputs
 * and scratch start as garbage, the stack is 32 KiB, and the rounding mode is not the usual one.
 */
#include <dlfcn.h>
#include <err.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <qplug/abi.h>

#define CANARY 0xa5
#define STACK_BYTES (32 << 10)
/* Wide enough that no stack frame steps over it. */
#define GUARD_BYTES (16 << 20)

struct plugin {
	qplug_abi_query query;
	uint32_t version;
	uint64_t host_bits;
};

struct bindings {
	size_t count, input_count, state_count;
	size_t lengths[QPLUG_ABI_MAX_BINDINGS], area_bytes[QPLUG_ABI_MAX_BINDINGS];
	uint8_t *areas[QPLUG_ABI_MAX_BINDINGS];
	void *pointers[QPLUG_ABI_MAX_BINDINGS];
};

/* Path 0 is the plugin's own choice. */
static const void *ask(const struct plugin *plugin, unsigned path)
{
	union {
		struct qplug_abi_environment current;
		struct qplug_abi_environment_v2 old;
	} environment = { 0 };
	uint64_t *words =
		plugin->version == 2 ? environment.old.processor : environment.current.processor;

	words[0] = plugin->host_bits;
	words[QPLUG_ISA_WORD] = path ? QPLUG_ISA_MARK + path : 0;
	return plugin->query(plugin->version, &environment.current);
}

static void list_paths(const struct plugin *plugin)
{
	for (unsigned path = 1; qplug_isa_name(path); path++)
		if (ask(plugin, 0) && ask(plugin, path) == ask(plugin, 0))
			puts(qplug_isa_name(path));
	for (unsigned path = 1; qplug_isa_name(path); path++)
		if (ask(plugin, path))
			puts(qplug_isa_name(path));
}

static const qplug_abi_export *find_exports(const struct plugin *plugin, const char *name)
{
	const void *library = NULL;

	for (unsigned path = 1; qplug_isa_name(path); path++)
		if (strcmp(qplug_isa_name(path), name) == 0)
			library = ask(plugin, path);
	if (!library)
		errx(EXIT_FAILURE, "the plugin does not grant %s", name);
	return plugin->version == 2 ? ((const struct qplug_abi_library_v2 *)library)->exports.ptrs
	                            : ((const struct qplug_abi_library_v6 *)library)->exports.ptrs;
}

static size_t next_number(char **text)
{
	size_t number = strtoul(*text, text, 10);

	*text += **text == ',';
	return number;
}

static uint8_t *map_guarded(size_t bytes)
{
	uint8_t *map =
		mmap(NULL, bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE))
		err(EXIT_FAILURE, "mapping %zu bytes", bytes);
	return map + GUARD_BYTES;
}

static void map_bindings(struct bindings *b, char *sizes)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);

	for (; *sizes; b->count++) {
		b->lengths[b->count] = next_number(&sizes);
		b->area_bytes[b->count] = (b->lengths[b->count] / page + 2) * page;
		b->areas[b->count] = map_guarded(b->area_bytes[b->count]);
	}
}

/* Returns 0 at the end of the input. Inputs are left read-only. */
static int prepare(struct bindings *b, size_t sample)
{
	for (size_t i = 0; i < b->count; i++) {
		const size_t offsets[] = { b->area_bytes[i] - b->lengths[i], 0,
			                   (sample + i) * 2 % 64 + 1 };

		if (sample && i >= b->count - b->state_count)
			continue;
		uint8_t *data = b->pointers[i] = b->areas[i] + offsets[sample % 3];

		mprotect(b->areas[i], b->area_bytes[i], PROT_READ | PROT_WRITE);
		memset(b->areas[i], CANARY, b->area_bytes[i]);
		if (i >= b->input_count)
			for (size_t j = 0; j < b->lengths[i]; j++)
				data[j] = (uint8_t)((j + sample) * 2654435761U >> 13);
		else if (fread(data, b->lengths[i], 1, stdin) == 1)
			mprotect(b->areas[i], b->area_bytes[i], PROT_READ);
		else
			return 0;
	}
	return 1;
}

/* The workgroups run backwards, since no order is promised. */
static void call(const qplug_abi_export *exports, const struct bindings *b, char *text)
{
	static const struct qplug_abi_environment environment;
	const size_t ordinal = next_number(&text);
	uint32_t constants[QPLUG_ABI_MAX_CONSTANTS];
	struct qplug_abi_dispatch dispatch = { .workgroup_count_x = next_number(&text),
		                               .workgroup_count_y = 1,
		                               .workgroup_count_z = 1,
		                               .binding_count = b->count,
		                               .constants = constants,
		                               .binding_ptrs = b->pointers,
		                               .binding_lengths = b->lengths };

	while (*text)
		constants[dispatch.constant_count++] = next_number(&text);
	for (uint32_t id = dispatch.workgroup_count_x; id--;)
		if (exports[ordinal](&environment, &dispatch,
		                     &(struct qplug_abi_workgroup){ .workgroup_id_x = id }))
			errx(EXIT_FAILURE, "export %zu failed", ordinal);
	if (fegetround() != FE_UPWARD)
		errx(EXIT_FAILURE, "export %zu changed the rounding mode", ordinal);
}

static void finish(const struct bindings *b)
{
	for (size_t i = b->input_count; i < b->count; i++) {
		const uint8_t *data = b->pointers[i];

		for (const uint8_t *at = b->areas[i]; at < b->areas[i] + b->area_bytes[i]; at++)
			if ((at < data || at >= data + b->lengths[i]) && *at != CANARY)
				errx(EXIT_FAILURE, "byte %td of binding %zu was written", at - data,
				     i);
		if (i + 1 + b->state_count < b->count)
			fwrite(data, 1, b->lengths[i], stdout);
	}
}

/* A function that makecontext() starts cannot be given pointers. */
static struct {
	const qplug_abi_export *exports;
	struct bindings bindings;
	char *reset, **calls;
} job;

static void run_samples(void)
{
	fesetround(FE_UPWARD);
	for (size_t sample = 0; prepare(&job.bindings, sample); sample++) {
		if (!sample && job.bindings.state_count)
			call(job.exports, &job.bindings, job.reset);
		for (char **text = job.calls; *text; text++)
			call(job.exports, &job.bindings, *text);
		finish(&job.bindings);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc < 9)
		errx(EXIT_FAILURE, "see the top of guarded_host.c for its arguments");

	void *handle = dlopen(argv[1], RTLD_NOW);

	if (!handle)
		errx(EXIT_FAILURE, "%s", dlerror());

	struct plugin plugin = { .query = (qplug_abi_query)dlsym(handle, QPLUG_ABI_QUERY_SYMBOL) };

	plugin.version = next_number(&argv[2]);
	plugin.host_bits = next_number(&argv[3]);
	if (argc == 4) {
		list_paths(&plugin);
		return EXIT_SUCCESS;
	}

	ucontext_t here, small_stack;

	job.exports = find_exports(&plugin, argv[4]);
	job.bindings.input_count = next_number(&argv[5]);
	map_bindings(&job.bindings, argv[6]);
	job.reset = argv[7];
	job.bindings.state_count = strcmp(job.reset, "-") != 0;
	job.calls = argv + 8;
	getcontext(&small_stack);
	small_stack.uc_stack =
		(stack_t){ .ss_sp = map_guarded(STACK_BYTES), .ss_size = STACK_BYTES };
	small_stack.uc_link = &here;
	makecontext(&small_stack, run_samples, 0);
	if (swapcontext(&here, &small_stack))
		err(EXIT_FAILURE, "changing stacks");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
