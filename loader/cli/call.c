#include "loader/cli/bindings.h"
#include "loader/cli/cli.h"
#include "loader/cli/models/open.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	OPTION_IN = 256,
	OPTION_OUT,
	OPTION_CONSTANT,
	OPTION_LIBRARY_CONSTANT,
	OPTION_WORKGROUPS,
	OPTION_IMPORT,
	OPTION_ISA,
	OPTION_THREADS,
};

struct call_binding {
	const char *path;
	bool is_output;
	struct qp_output_file *output;
};

/* Each array has room for one item per command-line argument. */
struct export_call {
	const char *path, *export;
	struct qplug_options load;
	struct qp_model_options model;
	struct qplug_dispatch dispatch;
	struct call_binding *bindings;
	struct qplug_buffer *buffers;
	uint32_t *constants, *library_constants;
	struct qplug_import *imports;
	struct provider {
		const char *library, *function;
	} *providers;
};

/* A 32-bit word: a whole number of either sign or, with a decimal point, a float. */
static uint32_t parse_word(const struct argp_state *state, const char *option, const char *text)
{
	if (strchr(text, '.')) {
		const float real = (float)qp_parse_real(state, option, text, -3.4e38, 3.4e38);
		uint32_t word;

		memcpy(&word, &real, sizeof word);
		return word;
	}
	if (*text == '-')
		return -(uint32_t)qp_parse_number(state, option, text + 1, 0, UINT32_C(1) << 31);
	return qp_parse_number(state, option, text, 0, UINT32_MAX);
}

static void parse_output(const struct argp_state *state, char *text, struct export_call *call)
{
	const size_t index = call->dispatch.binding_count++;
	const char *bytes = strsep(&text, ":");

	if (!text || !*text)
		qp_usage_error(state, "--out takes BYTES:FILE, as in 16:result.bin");
	call->buffers[index].bytes =
		qp_parse_number(state, "the size in --out", bytes, 0, QP_MAX_BINDING_BYTES);
	call->bindings[index] = (struct call_binding){ text, .is_output = true };
}

static void parse_workgroups(const struct argp_state *state, char *text, uint32_t counts[3])
{
	for (int axis = 0; axis < 3; axis++)
		counts[axis] = text ? qp_parse_number(state, "--workgroups", strsep(&text, ","), 1,
		                                      axis == 2 ? UINT16_MAX : UINT32_MAX)
		                    : 1;
	if (text)
		qp_usage_error(state, "--workgroups takes at most three counts, X,Y,Z");
}

/* Cuts `text` at its last `separator` and returns what follows, or NULL. */
static char *cut_last(char *text, char separator)
{
	char *found = strrchr(text, separator);

	if (!found)
		return NULL;
	*found = '\0';
	return found + 1;
}

static void parse_import(const struct argp_state *state, char *text, struct export_call *call)
{
	const size_t index = call->load.import_count++;
	const char *signature = cut_last(text, ':');
	char *name = cut_last(text, ':');

	if (!name || !*text)
		qp_usage_error(state, "--import takes LIBRARY:FUNCTION:SIGNATURE, as in "
		                      "'libm.so.6:cosf:f32(f32)'");

	const char *function = cut_last(name, '=');
	call->imports[index] = (struct qplug_import){ .name = name, .signature = signature };
	call->providers[index] = (struct provider){ text, function ? function : name };
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct export_call *call = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &call->model;
		return 0;
	case OPTION_IN:
		call->bindings[call->dispatch.binding_count++].path = argument;
		return 0;
	case OPTION_OUT:
		parse_output(state, argument, call);
		return 0;
	case OPTION_CONSTANT:
		call->constants[call->dispatch.constant_count++] =
			parse_word(state, "--constant", argument);
		return 0;
	case OPTION_LIBRARY_CONSTANT:
		call->library_constants[call->load.constant_count++] =
			parse_word(state, "--library-constant", argument);
		return 0;
	case OPTION_WORKGROUPS:
		parse_workgroups(state, argument, call->dispatch.workgroups);
		return 0;
	case OPTION_IMPORT:
		parse_import(state, argument, call);
		return 0;
	case OPTION_ISA:
		call->load.isa = call->model.pack.isas = argument;
		return 0;
	case OPTION_THREADS:
		call->load.threads = qp_parse_threads(state, argument);
		return 0;
	case ARGP_KEY_ARG:
		if (call->export)
			qp_usage_error(
				state,
				"'%s' is one argument too many; a binding needs --in or --out",
				argument);
		*(call->path ? &call->export : &call->path) = argument;
		return 0;
	case ARGP_KEY_END:
		if (!call->export)
			qp_usage_error(state, "the %s is missing",
			               call->path ? "export" : "library");
		if (call->dispatch.binding_count > QPLUG_ABI_MAX_BINDINGS)
			qp_usage_error(state, "an export takes at most %d bindings",
			               QPLUG_ABI_MAX_BINDINGS);
		qp_check_model_options(state, &call->model, &call->path, 1);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* The libraries stay loaded until the process ends. */
static int find_imports(struct export_call *call)
{
	for (size_t i = 0; i < call->load.import_count; i++) {
		void *library = dlopen(call->providers[i].library, RTLD_NOW);
		void *function = library ? dlsym(library, call->providers[i].function) : NULL;

		if (!function)
			return qp_fail("cannot bind the import '%s': %s", call->imports[i].name,
			               dlerror());
		call->imports[i].function = (void (*)(void))function;
	}
	return 0;
}

/* Inputs come first, so that no output can replace one. */
static int open_bindings(struct export_call *call)
{
	qp_protect_input(call->path);
	for (size_t i = 0; i < call->dispatch.binding_count; i++)
		if (!call->bindings[i].is_output &&
		    qp_binding_read(call->bindings[i].path, &call->buffers[i]))
			return EXIT_FAILURE;

	for (size_t i = 0; i < call->dispatch.binding_count; i++) {
		struct call_binding *binding = &call->bindings[i];

		if (!binding->is_output)
			continue;
		call->buffers[i] = qp_binding_create(call->buffers[i].bytes);
		binding->output = qp_output_open(binding->path);
		if (!binding->output)
			return EXIT_FAILURE;
	}
	return 0;
}

static int write_outputs(struct export_call *call)
{
	for (size_t i = 0; i < call->dispatch.binding_count; i++)
		if (qp_binding_overrun(call->buffers[i]))
			return qp_fail(
				"%s: the export wrote past the %zu bytes of binding %zu (%s); "
				"give it more",
				call->path, call->buffers[i].bytes, i, call->bindings[i].path);

	for (size_t i = 0; i < call->dispatch.binding_count; i++) {
		struct qp_output_file *output = call->bindings[i].output;

		if (!output)
			continue;
		call->bindings[i].output = NULL;
		fwrite(call->buffers[i].data, 1, call->buffers[i].bytes, qp_output_stream(output));
		if (qp_output_commit(output))
			return EXIT_FAILURE;
	}
	return 0;
}

static void report_crash(int number)
{
	static const char message[] =
		"qplug: the library crashed; check the sizes of the bindings, "
		"the constants, the workgroups and the imports' signatures\n";

	(void)number;
	qp_remove_unfinished_outputs();
	(void)!write(STDERR_FILENO, message, sizeof message - 1);
	_exit(EXIT_FAILURE);
}

static void catch_crashes(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	const struct sigaction action = { .sa_handler = report_crash };

	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		sigaction(faults[i], &action, NULL);
}

static enum qplug_status find_export(const struct qplug_library *library, const char *export,
                                     size_t *ordinal, struct qplug_error *error)
{
	if (!*export || export[strspn(export, "0123456789")])
		return qplug_library_find(library, export, ordinal, error);
	*ordinal = strtoull(export, NULL, 10);
	return QPLUG_OK;
}

/* A plugin's exports fail only over their bindings, and its manifest says what they should be. */
static void report_failure(struct qplug_file *file, const struct qplug_error *error)
{
	struct qplug_description *description;

	if (error->status != QPLUG_ERROR_FAILED ||
	    qplug_file_describe(file, NULL, &description, NULL))
		description = NULL;

	const struct qplug_model_info *model = description ? description->model : NULL;
	if (model) {
		char sizes[QPLUG_ABI_MAX_BINDINGS * sizeof "18446744073709551615, "] = "";
		const size_t inputs = model->input_count;

		for (size_t i = 0, at = 0; i < inputs + model->output_count; i++)
			at += snprintf(
				sizes + at, sizeof sizes - at, "%s%zu", i ? ", " : "",
				(i < inputs ? model->inputs[i] : model->outputs[i - inputs]).bytes);
		qp_fail("%s; its bindings take %s and %zu bytes: inputs and outputs for each "
		        "sample, then scratch for each workgroup",
		        error->message, sizes, model->scratch_bytes);
	} else {
		qp_fail("%s", error->message);
	}
	qplug_description_free(description);
}

static int run_export(struct export_call *call)
{
	struct qplug_library *library = NULL;
	struct qplug_file *file = NULL;
	struct qplug_error error;

	if (qp_open_plugin(call->path, &call->model, &file, &error))
		return qp_fail("%s", error.message);
	catch_crashes();

	const bool failed = qplug_library_load(file, &call->load, &library, &error) ||
	                    find_export(library, call->export, &call->dispatch.ordinal, &error) ||
	                    qplug_library_dispatch(library, &call->dispatch, &error);
	if (failed)
		report_failure(file, &error);
	qplug_library_close(library);
	qplug_file_close(file);
	return failed ? EXIT_FAILURE : 0;
}

static void allocate_lists(struct export_call *call, size_t room)
{
	call->bindings = qp_allocated(calloc(room, sizeof *call->bindings));
	call->providers = qp_allocated(calloc(room, sizeof *call->providers));
	call->dispatch.bindings = call->buffers = qp_allocated(calloc(room, sizeof *call->buffers));
	call->dispatch.constants = call->constants = qp_allocated(calloc(room, sizeof(uint32_t)));
	call->load.constants = call->library_constants =
		qp_allocated(calloc(room, sizeof(uint32_t)));
	call->load.imports = call->imports = qp_allocated(calloc(room, sizeof *call->imports));
}

static void free_lists(struct export_call *call)
{
	for (size_t i = 0; i < call->dispatch.binding_count; i++) {
		qp_output_discard(call->bindings[i].output);
		qp_binding_free(call->buffers[i]);
	}
	free(call->bindings);
	free(call->providers);
	free(call->buffers);
	free(call->constants);
	free(call->library_constants);
	free(call->imports);
}

int qp_command_call(int argc, char **argv)
{
	static const struct argp_option list[] = {
		{ "in", OPTION_IN, "FILE", .doc = "The next binding holds this file's bytes" },
		{ "out", OPTION_OUT, "BYTES:FILE",
		  .doc = "The next binding starts as BYTES zeros, and is saved to FILE" },
		{ "constant", OPTION_CONSTANT, "N",
		  .doc = "The next push constant: 32 bits, a float if it has a decimal point" },
		{ "library-constant", OPTION_LIBRARY_CONSTANT, "N",
		  .doc = "The next constant that the library asks for when it loads" },
		{ "workgroups", OPTION_WORKGROUPS, "X,Y,Z",
		  .doc = "The grid to run (default 1,1,1)" },
		{ "import", OPTION_IMPORT, "LIBRARY:[NAME=]FUNCTION:SIGNATURE",
		  .doc = "Bind an import to a C function, as in 'libm.so.6:cosf:f32(f32)'" },
		{ "isa", OPTION_ISA, "NAME", .doc = "Use this CPU path of a plugin" },
		{ "threads", OPTION_THREADS, "N", .doc = "Run the grid on N threads (default 1)" },
		{ 0 },
	};
	static const struct argp_child children[] = { QP_MODEL_OPTIONS_CHILD, { 0 } };
	static const struct argp argp = {
		.options = list,
		.parser = parse_option,
		.args_doc = "LIBRARY|MODEL EXPORT",
		.children = children,
		.doc = QP_HELP(
			"Call one export of any IREE executable library, by name or by ordinal. "
			"Bindings come in the order of --in and --out.",
			"qplug call multiply.so 0 --in a.bin --in b.bin --out 16:product.bin"),
	};
	struct export_call call = { 0 };

	allocate_lists(&call, argc);
	qp_parse_arguments(&argp, argc, argv, &call);

	const bool failed = find_imports(&call) || open_bindings(&call) || run_export(&call) ||
	                    write_outputs(&call);
	free_lists(&call);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
