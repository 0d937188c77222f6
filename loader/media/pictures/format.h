/* The table of picture formats. A new format is a decoder and one entry in format.c. */
#ifndef QP_MEDIA_PICTURES_FORMAT_H
#define QP_MEDIA_PICTURES_FORMAT_H

#include "loader/media/pictures/decoder.h"

/* Enough of a file to tell its header from raw samples that begin alike. */
enum {
	QP_HEAD_BYTES = 256
};

/* How surely a file's first bytes announce a format. */
enum qp_match {
	QP_MATCH_NONE,
	QP_MATCH_WEAK, /* raw samples may well begin like this */
	QP_MATCH_STRONG,
};

struct qp_picture_format {
	const char *name;
	const char *suffixes[5]; /* up to a NULL */
	/* `head` is QP_HEAD_BYTES long, with zeros past the end of a shorter file. */
	enum qp_match (*match)(const uint8_t *head);
	bool (*decode)(struct qp_decoding *decoding); /* NULL: known only to be refused by name */
};

/* Ends with an entry that has no name. */
extern const struct qp_picture_format qp_picture_formats[];

struct qp_format_names {
	char text[100];
};

/* "JPEG, PNG, ...": the formats that this build reads, each followed by a comma and a space. */
struct qp_format_names qp_picture_format_names(void);

/* NULL if the head announces none. */
const struct qp_picture_format *qp_picture_format_of(const uint8_t *head);

#endif
