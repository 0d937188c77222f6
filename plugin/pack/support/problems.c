#include "plugin/pack/support/problems.h"

bool qp_problem(struct qp_problems *problems, const char *format, ...)
{
	va_list arguments;

	problems->lines = qp_grow(&problems->memory, problems->lines, (size_t)problems->count,
	                          sizeof(*problems->lines));
	va_start(arguments, format);
	problems->lines[problems->count++] = qp_vformat(&problems->memory, format, arguments);
	va_end(arguments);
	return false;
}

void qp_problems_release(struct qp_problems *problems)
{
	qp_arena_free(&problems->memory);
	*problems = (struct qp_problems){ 0 };
}
