#include "loader/cli/common/common.h"

#include <internal/text.h>

char *qp_printable(const char *text)
{
	return qp_allocated(qp_text_mend(text, QP_MEND_PRINTABLE));
}

void qp_print_text(FILE *stream, const char *text)
{
	char *printable = qp_printable(text);

	fputs(printable, stream);
	free(printable);
}

json_t *qp_json_text(const char *text)
{
	return qp_allocated(qp_text_json(text, QP_MEND_ESCAPE));
}

void qp_print_json(json_t *value)
{
	json_dumpf(qp_allocated(value), stdout, JSON_ENCODE_ANY);
	putchar('\n');
	json_decref(value);
}
