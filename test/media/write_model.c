/* write_model FILE ROWS COLUMNS: a model that gives back its int8 input, which spans 0 to 25.5. */
#include <stdio.h>
#include <stdlib.h>

#include "test/pack/model_builder.h"

int main(int argc, char **argv)
{
	if (argc != 4)
		return EXIT_FAILURE;

	const struct test_tensor tensor = { LIST(1, strtod(argv[2], NULL), strtod(argv[3], NULL)),
		                            .scales = LIST(0.1), .zero = -128 };
	const struct test_tensor tensors[] = { tensor, tensor };
	const struct test_operator copy = { "RESHAPE", LIST(0), .outputs = LIST(1) };
	const struct test_model model = { tensors, &copy, 2, 1, LIST(0), .outputs = LIST(1) };
	struct qp_arena memory = { 0 };
	const struct bytes bytes = build_model(&model, &memory);
	FILE *file = fopen(argv[1], "wb");

	if (file)
		fwrite(bytes.data, 1, bytes.size, file);
	qp_arena_free(&memory);
	return !file || fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
