/* libqplug-data: pictures, sound and arrays, one at a time. */
#ifndef QPLUG_MEDIA_H
#define QPLUG_MEDIA_H

#include <stdio.h>

#include <qplug/qplug.h>

QPLUG_BEGIN

/* Told of what does not fail a call. A line can quote any bytes from names and paths. */
struct qplug_log {
	void (*write)(void *context, const char *line); /* may be NULL */
	void *context;
};

/* Pictures. Each call gives new pixels, grey or RGB with packed rows, for qplug_pixels_free(). */

#define QPLUG_MAX_PICTURE_SIDE 65535
#define QPLUG_MAX_PICTURE_PIXELS (1 << 28)

/* The values that stand for black and white in a picture of more than 8 bits. */
struct qplug_range {
	double low, high;
};

struct qplug_decode_options {
	/* If set, a large JPEG comes at a reduced scale that leaves four times this size. */
	const struct qplug_picture *draft_for;
	/* If zeroed, a picture has its format's range, and is refused if that would leave it flat.
	 */
	struct qplug_range range;
	uint64_t reserved[6];
};

/* Knows the format by its content, turns the picture upright, and lays transparency on white. */
enum qplug_status qplug_pixels_open(const char *path, const struct qplug_decode_options *options,
                                    struct qplug_pixels *pixels, struct qplug_error *error);
/* The name stands for the path in messages. */
enum qplug_status qplug_pixels_decode(const char *name, const void *bytes, size_t size,
                                      const struct qplug_decode_options *options,
                                      struct qplug_pixels *pixels, struct qplug_error *error);
/*
 * Does the same to what another decoder gave. `stored` may have a fourth channel, straight alpha.
 * The orientation is EXIF's, or 0.
 */
enum qplug_status qplug_pixels_upright(const struct qplug_pixels *stored, unsigned orientation,
                                       struct qplug_pixels *pixels, struct qplug_error *error);
/* The picture that one sample of a model's input stands for. */
enum qplug_status qplug_pixels_from_input(const struct qplug_model_info *info, const void *input,
                                          struct qplug_pixels *pixels, struct qplug_error *error);
/* A copy in RGB, with a detector's boxes and labels on it. Needs Fontconfig and a font. */
enum qplug_status qplug_pixels_draw(const struct qplug_pixels *pixels,
                                    const struct qplug_findings *findings,
                                    struct qplug_pixels *drawn, struct qplug_error *error);
/* Harmless on a zeroed or freed struct. */
void qplug_pixels_free(struct qplug_pixels *pixels);

/* The rows must be packed. Checking the stream for errors is left to the caller. */
enum qplug_status qplug_pixels_write_png(const struct qplug_pixels *pixels, FILE *stream,
                                         struct qplug_error *error);

/* Sound. A front end turns one stream of it into one model's samples, in constant memory. */

struct qplug_front_end;

/* Mono, at QPLUG_SOUND_RATE. */
struct qplug_pcm {
	const int16_t *values;
	size_t count;
};

/*
 * Fails unless the model was packed with --sound. `hop` is the number of frames from one sample to
 * the next. 0 means 200 ms or, for a model with state, that each frame comes once.
 */
enum qplug_status qplug_front_end_open(const struct qplug_model_info *info, uint32_t hop,
                                       struct qplug_front_end **front_end,
                                       struct qplug_error *error);
void qplug_front_end_close(struct qplug_front_end *front_end);
/*
 * Takes sound from the start of `pcm`, which it shortens, and lends the model's next input until
 * the next call. Call it until it gives NULL: it then needs more sound. Never allocates.
 */
const void *qplug_front_end_next(struct qplug_front_end *front_end, struct qplug_pcm *pcm);
/* At the end of a clip: if it was too short for any sample, adds silence and gives one. */
const void *qplug_front_end_pad(struct qplug_front_end *front_end);
/* Where the sample that was just given ends, in seconds from the start of the sound. */
double qplug_front_end_time(const struct qplug_front_end *front_end);

/* Arrays */

#define QPLUG_MAX_ARRAY_RANK 64

/* Contiguous elements, described as NumPy does. */
struct qplug_array {
	const void *data; /* at any alignment */
	size_t bytes;
	char kind;           /* 'i', 'u' or 'f' */
	uint32_t item_bytes; /* 1, 2, 4 or 8 */
	bool big_endian;
	bool fortran_order;
	uint32_t rank;
	uint64_t shape[QPLUG_MAX_ARRAY_RANK];
	uint64_t reserved[4];
};

/*
 * Like qplug_pixels_upright(), for samples that may be deeper: uint8, integers of 16 or 32 bits, or
 * float32, in the machine's byte order. The shape is height, width and 1 to 4 channels, of which a
 * second or fourth is straight alpha.
 */
enum qplug_status qplug_pixels_from_array(const struct qplug_array *stored, unsigned orientation,
                                          const struct qplug_decode_options *options,
                                          struct qplug_pixels *pixels, struct qplug_error *error);

/* Describes the content of a .npy file, such as qplug_file_bytes(), and points into it. */
enum qplug_status qplug_array_decode(const char *name, const void *bytes, size_t size,
                                     struct qplug_array *array, struct qplug_error *error);
/*
 * How many samples of the tensor the array holds. Its shape must be the tensor's, give or take axes
 * of length 1, after an optional axis of samples. It holds raw values of the tensor's own type, or
 * real values as floats. Does not read the data.
 */
enum qplug_status qplug_array_samples(const struct qplug_array *array,
                                      const struct qplug_tensor *tensor, uint64_t *samples,
                                      struct qplug_error *error);
/*
 * Stores those samples back to back. Quantizes floats and refuses NaN. If a channel of a sample
 * saturates, says so once in the log, which may be NULL.
 */
enum qplug_status qplug_array_convert(const struct qplug_array *array,
                                      const struct qplug_tensor *tensor, void *samples,
                                      const struct qplug_log *log, struct qplug_error *error);

QPLUG_END

#endif
