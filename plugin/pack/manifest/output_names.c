#include "plugin/pack/manifest/output_names.h"

#include <string.h>

const char *qp_output_names(const struct qp_manifest_source *source)
{
	const char *names = "";

	for (int i = 0; i < source->graph->output_count; i++)
		names = qp_format(source->memory, "%s%s`%s`", names, i ? ", " : "",
		                  source->graph->outputs[i].name);
	return names;
}

struct qplug_tensor *qp_output_take_name(struct qplug_tensor *outputs, int count, const char **text)
{
	for (int i = 0; i < count; i++) {
		const size_t bytes = strlen(outputs[i].name);

		if (strncmp(*text, outputs[i].name, bytes) == 0 && (*text)[bytes] == '=') {
			*text += bytes + 1;
			return &outputs[i];
		}
	}
	return NULL;
}
