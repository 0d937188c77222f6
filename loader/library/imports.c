#include "loader/library/imports.h"

#include <ffi.h>
#include <string.h>

#include "loader/base/error.h"

#define MAX_ARGUMENTS 32

/* The parameter block is a C struct of the result, unless it is void, and then the arguments. */
struct binding {
	void (*function)(void);
	ffi_cif call;
	ffi_type *types[1 + MAX_ARGUMENTS + 1]; /* the result's, the arguments', NULL */
	size_t offsets[1 + MAX_ARGUMENTS];
};

static const struct {
	const char *name;
	ffi_type *type;
} types[] = {
	{ "void", &ffi_type_void },   { "i8", &ffi_type_sint8 },    { "u8", &ffi_type_uint8 },
	{ "i16", &ffi_type_sint16 },  { "u16", &ffi_type_uint16 },  { "i32", &ffi_type_sint32 },
	{ "u32", &ffi_type_uint32 },  { "i64", &ffi_type_sint64 },  { "u64", &ffi_type_uint64 },
	{ "f32", &ffi_type_float },   { "f64", &ffi_type_double },  { "size", &ffi_type_uint64 },
	{ "ptr", &ffi_type_pointer }, { "float", &ffi_type_float }, { "double", &ffi_type_double },
	{ "int", &ffi_type_sint },
};

static bool take(const char **text, char mark)
{
	*text += strspn(*text, " ");
	if (**text != mark)
		return false;
	++*text;
	return true;
}

static ffi_type *take_type(const char **text)
{
	const char *start = *text + strspn(*text, " ");
	const size_t length = strcspn(start, " (,)");

	*text = start + length;
	for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++)
		if (strlen(types[i].name) == length && memcmp(types[i].name, start, length) == 0)
			return types[i].type;
	return NULL;
}

/* Gives the number of arguments, or -1. */
static int parse_signature(const char *text, ffi_type **result_and_arguments)
{
	int count = 0;

	result_and_arguments[0] = take_type(&text);
	if (!result_and_arguments[0] || !take(&text, '('))
		return -1;
	while (!take(&text, ')')) {
		ffi_type *type;

		if (count == MAX_ARGUMENTS || (count > 0 && !take(&text, ',')))
			return -1;
		type = take_type(&text);
		if (type == &ffi_type_void && count == 0 && take(&text, ')'))
			break;
		if (!type || type == &ffi_type_void)
			return -1;
		result_and_arguments[++count] = type;
	}
	return take(&text, '\0') ? count : -1;
}

static bool prepare(struct binding *binding, const struct qplug_import *import)
{
	const int count =
		import->signature ? parse_signature(import->signature, binding->types) : -1;
	const size_t first = binding->types[0] == &ffi_type_void;
	ffi_type block = { .type = FFI_TYPE_STRUCT, .elements = binding->types + first };

	binding->function = import->function;
	if (count < 0 || ffi_prep_cif(&binding->call, FFI_DEFAULT_ABI, (unsigned)count,
	                              binding->types[0], binding->types + 1) != FFI_OK)
		return false;
	return !block.elements[0] ||
	       ffi_get_struct_offsets(FFI_DEFAULT_ABI, &block, binding->offsets + first) == FFI_OK;
}

static int call_binding(void *params, void *context, void *reserved)
{
	struct binding *binding = context;
	void *arguments[MAX_ARGUMENTS];
	/* libffi widens a narrow integer to a whole ffi_arg; its low bytes come first. */
	union {
		ffi_arg integer;
		double real;
	} result;

	(void)reserved;
	for (unsigned i = 0; i < binding->call.nargs; i++)
		arguments[i] = (char *)params + binding->offsets[1 + i];
	ffi_call(&binding->call, binding->function, &result, arguments);
	if (binding->call.rtype != &ffi_type_void)
		memcpy(params, &result, binding->call.rtype->size);
	return 0;
}

static int thunk(qplug_abi_import import, void *params, void *context, void *reserved)
{
	return import ? import(params, context, reserved) : 1;
}

/* Version 2 has no contexts. Only the thunk calls its imports, so they can be the bindings. */
static int thunk_v2(qplug_abi_import_v2 import, void *params)
{
	return import ? call_binding(params, (void *)import, NULL) : 1;
}

static const struct qplug_import *find(const struct qplug_options *options, const char *name)
{
	for (size_t i = 0; i < options->import_count; i++)
		if (options->imports[i].function && strcmp(options->imports[i].name, name) == 0)
			return &options->imports[i];
	return NULL;
}

enum qplug_status qp_imports_bind(union qp_environment *environment, struct qp_arena *arena,
                                  const char *name, const struct qplug_library_info *info,
                                  const struct qplug_options *options, struct qplug_error *error)
{
	const size_t count = info->import_count;
	qplug_abi_import *functions;
	void **contexts;

	if (count == 0)
		return QPLUG_OK;
	functions = (qplug_abi_import *)qp_arena_array(arena, count, sizeof(*functions));
	contexts = (void **)qp_arena_array(arena, count, sizeof(*contexts));
	if (!functions || !contexts)
		return QP_NO_MEMORY(error, name);
	for (size_t i = 0; i < count; i++) {
		const struct qplug_import *import = find(options, info->imports[i].name);

		if (!import && info->imports[i].weak)
			continue;
		if (!import)
			return QP_FAIL(error, QPLUG_ERROR_ARGUMENT, name,
			               "needs the import `%s`, and nothing is bound to it",
			               info->imports[i].name);
		functions[i] = call_binding;
		contexts[i] = qp_arena_array(arena, 1, sizeof(struct binding));
		if (!contexts[i])
			return QP_NO_MEMORY(error, name);
		if (!prepare(contexts[i], import))
			return QP_FAIL(
				error, QPLUG_ERROR_ARGUMENT, name,
				"import `%s` has the signature `%s`; expected one like "
				"f32(f32,i32), over void, i8 to i64, u8 to u64, f32, f64, size "
				"and ptr",
				import->name, import->signature ? import->signature : "");
	}
	if (info->version == 2) {
		environment->v2.import_thunk = thunk_v2;
		environment->v2.imports = (const qplug_abi_import_v2 *)contexts;
	} else {
		environment->current.import_thunk = thunk;
		environment->current.import_funcs = functions;
		environment->current.import_contexts = contexts;
	}
	return QPLUG_OK;
}
