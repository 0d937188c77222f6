/* Drives a medium over bytes in memory, as a source would. */
#ifndef QP_TEST_MEDIA_READING_H
#define QP_TEST_MEDIA_READING_H

#include "loader/media/medium.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void sample_visitor(const struct qplug_sample *sample, const struct qp_conversion *tensors,
                            void *context);

/* Set the reading's options and models, whose inputs are at most 256 bytes. */
static inline bool read_all(const struct qp_medium *medium, struct qp_reading reading,
                            const void *bytes, size_t size, sample_visitor *visit, void *context,
                            struct qplug_error *problem)
{
	struct qp_record_file *records = &reading.records;
	uint8_t tensors[QPLUG_SOURCE_MAX_MODELS][256];
	struct qplug_error note = { 0 };
	struct qp_conversion conversion = { &reading, .models = reading.models, .note = &note,
		                            .problem = problem };

	records->fd = memfd_create("input", 0);
	if (pwrite(records->fd, bytes, size, 0) != (ssize_t)size)
		abort();
	for (size_t m = 0; m < reading.model_count; m++)
		conversion.inputs[m][0] =
			(struct qplug_buffer){ tensors[m], reading.models[m]->inputs->bytes };

	bool good = medium->start(&reading, problem) && qp_records_reserve(records, 3, problem);

	while (good && (good = medium->read(&reading, problem)) && records->count) {
		for (size_t i = 0; good && i < records->count; i++) {
			struct qplug_sample sample = { .number = records->first + i };

			conversion.record = records->buffer + i * records->record_bytes;
			medium->describe(conversion.record, &sample);
			good = medium->convert(&conversion);
			if (good && visit)
				visit(&sample, &conversion, context);
		}
	}
	if (reading.state)
		medium->release(reading.state);
	qp_records_close(records);
	return good;
}

#endif
