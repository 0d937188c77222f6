/* What every plugin has around its steps. The packer writes the tables; frame.c reads them. */
#ifndef QP_RUNTIME_FRAME_H
#define QP_RUNTIME_FRAME_H

#include <qplug/abi.h>

#include "plugin/kernels/runtime/step.h"

/* One CPU path, and its library table in the plugin's header version. */
struct qp_choice {
	enum qplug_isa isa;
	const struct qplug_abi_header *const *library;
};

struct qp_frame {
	/* The size of one sample of each input, then of each output. */
	const size_t *port_bytes;
	int port_count;
	/* With room to align its start. */
	size_t scratch_bytes;
	/* If not 0, the state is one more binding. */
	size_t state_bytes;
	/* The steps for one sample, and then any for a batch. */
	int step_count, batch_step_count;
	/* Best first. */
	const struct qp_choice *choices;
	int choice_count;
};

/* The lists of push constants that an export accepts, back to back. */
struct qp_allowed {
	const uint32_t *lists;
	int length, list_count;
};

extern QP_HIDDEN const struct qp_frame qp_frame;

QP_HIDDEN int qp_frame_infer(qp_step_function *const *steps,
                             const struct qplug_abi_dispatch *dispatch,
                             const struct qplug_abi_workgroup *workgroup);
/* `allowed` is NULL for a step without push constants. */
QP_HIDDEN int qp_frame_step(qp_step_function *step, const struct qp_allowed *allowed,
                            const struct qplug_abi_dispatch *dispatch,
                            const struct qplug_abi_workgroup *workgroup);
QP_HIDDEN int qp_frame_reset(qp_step_function *reset, const struct qplug_abi_dispatch *dispatch,
                             const struct qplug_abi_workgroup *workgroup);

/* An export is not told its own ordinal, so each needs a function that knows its body. */
#define QP_DEFINE_EXPORT(name, function, ...)                                                      \
	static int name(const struct qplug_abi_environment *environment,                           \
	                const struct qplug_abi_dispatch *dispatch,                                 \
	                const struct qplug_abi_workgroup *workgroup)                               \
	{                                                                                          \
		(void)environment;                                                                 \
		return function(__VA_ARGS__, dispatch, workgroup);                                 \
	}

/* `manifest`, the note that holds this text. Asking for the alignment stops a larger one. */
#define QP_DEFINE_MANIFEST(bytes, ...)                                                             \
	__attribute__((section(".note.qplug.manifest"), aligned(4), used)) static const struct {   \
		uint32_t owner_bytes, text_bytes, type;                                            \
		char owner[8], text[((bytes) + 3) / 4 * 4];                                        \
	} manifest = { sizeof(QPLUG_NOTE_OWNER), bytes, QPLUG_NOTE_MANIFEST, QPLUG_NOTE_OWNER,     \
		       __VA_ARGS__ }

/* qp_constants, from a file on the include path. */
#define QP_DEFINE_CONSTANTS(file)                                                                  \
	__asm__(".pushsection .rodata.qp_constants, \"a\", %progbits\n"                            \
	        ".balign 64\n"                                                                     \
	        ".globl qp_constants\n"                                                            \
	        ".hidden qp_constants\n"                                                           \
	        "qp_constants: .incbin \"" file "\"\n"                                             \
	        ".popsection")
_Static_assert(QP_ALIGNMENT == 64, "the constants' alignment");

/* The note that holds a struct qplug_anchor. C cannot subtract addresses at link time. */
#define QP_DEFINE_ANCHOR(library, constant_bytes)                                                  \
	__asm__(".pushsection .note.qplug.anchor, \"a\", %note\n"                                  \
	        ".balign 4\n"                                                                      \
	        ".long 6, 12, 2\n"                                                                 \
	        ".asciz \"" QPLUG_NOTE_OWNER "\"\n"                                                \
	        ".balign 4\n"                                                                      \
	        ".hidden qp_constants\n"                                                           \
	        ".long " #library " - .\n"                                                         \
	        ".long qp_constants - .\n"                                                         \
	        ".long " #constant_bytes "\n"                                                      \
	        ".popsection")
_Static_assert(sizeof(QPLUG_NOTE_OWNER) == 6 && sizeof(struct qplug_anchor) == 12 &&
                       QPLUG_NOTE_ANCHOR == 2,
               "the anchor note's header");

#endif
