/* write_variant ADDEND [FAULT [CHANGES]]: prints a variant of the loader's fixture model. */
#include "test/loader/variants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
	const char *name;
	struct variant variant;
} faults[] = {
	{ "none", { .fault = FAULT_NONE } },      { "cut", { .cut_bytes = 1 } },
	{ "foreign", { .foreign = true } },       { "version", { .header_version = 9 } },
	{ "weights", { .wrong_weights = true } }, { "crash", { .fault = FAULT_CRASH } },
	{ "hang", { .fault = FAULT_HANG } },      { "exit", { .fault = FAULT_EXIT } },
	{ "wrong", { .fault = FAULT_WRONG } },    { "poison", { .fault = FAULT_ON_POISON } },
	{ "stateful", { .stateful = true } },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof faults / sizeof *faults; i++) {
		struct variant variant = faults[i].variant;

		if (strcmp(faults[i].name, argc > 2 ? argv[2] : "none") != 0)
			continue;
		variant.addend = (uint8_t)strtoul(argv[1], NULL, 10);
		variant.changes = argc > 3 ? argv[3] : NULL;

		struct qplug_file *file = make_variant(variant);
		size_t written = fwrite(qplug_file_bytes(file), qplug_file_size(file), 1, stdout);

		qplug_file_close(file);
		return written ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	return EXIT_FAILURE;
}
