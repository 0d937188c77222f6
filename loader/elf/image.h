/* A shared object as the dynamic linker would map it, read from its bytes without running it. */
#ifndef QP_LOADER_ELF_IMAGE_H
#define QP_LOADER_ELF_IMAGE_H

#include <gelf.h>

#include <qplug/qplug.h>

#define QP_MAX_SEGMENTS 64

struct qp_image {
	const char *name;
	const char *bytes;
	size_t size;

	unsigned bits;
	bool big_endian;
	char machine[32];
	char unloadable[128]; /* why it cannot load on this machine, or empty */

	GElf_Phdr segments[QP_MAX_SEGMENTS];
	size_t segment_count;
	const char *symbol_names;
	size_t symbol_name_bytes;
	const char *relocations;
	size_t relocation_count;

	const char *manifest; /* ended by a NUL; NULL unless qplug packed the file */
	uint64_t anchor;      /* the address of a struct qplug_anchor; 0 if there is none */
};

/* Checks that the file is a whole executable library. The image borrows its arguments. */
enum qplug_status qp_image_read(struct qp_image *image, const char *name, const void *bytes,
                                size_t size, struct qplug_error *error);

/* Whether pointers and words in the image are laid out as this program's are. */
bool qp_image_native_layout(const struct qp_image *image);
/* Whether the image defines or needs a dynamic symbol of that name. */
bool qp_image_names(const struct qp_image *image, const char *symbol);

/* These give NULL unless the file holds all of it. What they return has any alignment. */
const void *qp_image_at(const struct qp_image *image, uint64_t address, uint64_t bytes);
const char *qp_image_string(const struct qp_image *image, uint64_t address);

struct qp_anchored {
	uint64_t library; /* an address */
	const void *constants;
	size_t constant_bytes;
};

enum qplug_status qp_image_follow_anchor(const struct qp_image *image, struct qp_anchored *found,
                                         struct qplug_error *error);

#endif
