/*
 * write_corner FILE HEIGHT WIDTH ROWS COLUMNS [SCALE]: a model that gives back the top left corner
 * of its input. So a test's inputs spell out any answers that it needs. The values are int8 from 0
 * up, by default to 1. A scale of 0 makes them float32.
 */
#include <stdlib.h>

#include "test/pack/model_builder.h"

int main(int argc, char **argv)
{
	if (argc != 6 && argc != 7)
		return EXIT_FAILURE;

	const struct list whole = LIST(1, strtod(argv[2], NULL), strtod(argv[3], NULL));
	const struct list corner = LIST(1, strtod(argv[4], NULL), strtod(argv[5], NULL));
	const double scale = argc == 7 ? strtod(argv[6], NULL) : 1.0 / 256;
	const enum test_type type = scale ? INT8 : FLOAT32;
	const struct list scales = { scale != 0, &scale };
	const struct test_tensor tensors[] = {
		{ whole, .type = type, scales, scale ? -128 : 0 },
		{ LIST(3), LIST(0, 0, 0), INT32, .constant = true },
		{ LIST(3), corner, INT32, .constant = true },
		{ corner, .type = type, scales, scale ? -128 : 0 },
	};
	const struct test_operator slice = { "SLICE", LIST(0, 1, 2), .outputs = LIST(3) };
	const struct test_model model = { tensors, &slice,  COUNT(tensors),
		                          1,       LIST(0), .outputs = LIST(3) };

	return save_model(&model, argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
