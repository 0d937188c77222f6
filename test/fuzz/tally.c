/* A saved tally is refused, or can be summarized, merged and saved again. */
#include <qplug/qplug.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct qplug_tally *tally;
	struct qplug_tally_summary summary;
	struct qplug_tally_class class;
	struct qplug_tally_output output;
	struct qplug_error error;
	size_t index;

	if (qplug_tally_load(data, size, &tally, NULL))
		return 0;
	qplug_tally_summarize(tally, &summary);
	for (size_t i = 0; qplug_tally_class(tally, i, &class); i++)
		if (!qplug_tally_find_class(tally, class.label ? class.label : "1", &index,
		                            &error) &&
		    !qplug_tally_class(tally, index, &class))
			abort();
	for (size_t i = 0; i < summary.output_count; i++)
		if (!qplug_tally_output(tally, i, &output) || !qplug_kind_traits(output.kind))
			abort();
	if (qplug_tally_merge(tally, tally, NULL) || !qplug_tally_save(tally, NULL, 0))
		abort();
	qplug_tally_close(tally);
	return 0;
}
