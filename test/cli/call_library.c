/* A library that qplug did not make, for `call` and `inspect`. -DNAMELESS leaves out the names. */
#include <qplug/abi.h>

#define EXPORT(name)                                                                               \
	static int name(const struct qplug_abi_environment *environment __attribute__((unused)),   \
	                const struct qplug_abi_dispatch *dispatch,                                 \
	                const struct qplug_abi_workgroup *workgroup __attribute__((unused)))

/* Writes its two push constants and the library's constant. */
EXPORT(constants)
{
	uint32_t *out = dispatch->binding_ptrs[0];

	out[0] = dispatch->constants[0];
	out[1] = dispatch->constants[1];
	out[2] = environment->constants[0];
	return 0;
}

/* The first binding gets a byte of the second plus one, for each workgroup. Trusts the lengths. */
EXPORT(increment)
{
	const uint32_t plane =
		workgroup->workgroup_id_z * dispatch->workgroup_count_y + workgroup->workgroup_id_y;
	const uint32_t i = plane * dispatch->workgroup_count_x + workgroup->workgroup_id_x;

	((uint8_t *)dispatch->binding_ptrs[0])[i] = ((uint8_t *)dispatch->binding_ptrs[1])[i] + 1;
	return 0;
}

/* Passes its push constant through the import. */
EXPORT(apply)
{
	uint32_t params[2] = { 0, dispatch->constants[0] };
	const int status = environment->import_thunk(environment->import_funcs[1], params,
	                                             environment->import_contexts[1], NULL);

	*(uint32_t *)dispatch->binding_ptrs[0] = params[0];
	return status;
}

EXPORT(fail)
{
	return 41 + dispatch->binding_count;
}

static const struct qplug_abi_library_v6 library = {
	.header = &(const struct qplug_abi_header){ .version = 6, .name = "hand\033made\xff" },
	.imports = { 2, (const char *const[]){ "?optional", "cosf" } },
	.constant_count = 1,
	.exports = {
		.count = 4,
		.ptrs = (const qplug_abi_export[]){ constants, increment, apply, fail },
		.attrs = (const struct qplug_abi_attrs_v6[]){
			{ .binding_count = 1, .constant_count = 2, .local_memory_pages = 3 },
			{ .binding_count = 2 },
			{ .binding_count = 1, .constant_count = 1 },
			{ .binding_count = 1 },
		},
#ifndef NAMELESS
		.names = (const char *const[]){ "constants", "increment", "apply", "fail" },
#endif
	},
};

const void *iree_hal_executable_library_query(uint32_t version, const void *environment);

const void *iree_hal_executable_library_query(uint32_t version, const void *environment)
{
	(void)environment;
	return version == 6 ? &library : NULL;
}
