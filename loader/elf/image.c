/* Only program headers are used, since they are all that dlopen() reads and that strip leaves. */
#include "loader/elf/image.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "loader/base/error.h"

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#elif defined(__riscv)
#define HOST_MACHINE EM_RISCV
#else
#error "qplug runs on x86-64, aarch64 and riscv64"
#endif

#define DAMAGED(image, error, ...) QP_FAIL(error, QPLUG_ERROR_DAMAGED, (image)->name, __VA_ARGS__)

static const char *machine_name(unsigned machine, unsigned bits)
{
	switch (machine) {
	case EM_X86_64:
		return "x86-64";
	case EM_AARCH64:
		return "aarch64";
	case EM_RISCV:
		return bits == 64 ? "riscv64" : "riscv32";
	case EM_386:
		return "i386";
	case EM_ARM:
		return "arm";
	case EM_PPC:
		return "ppc";
	case EM_PPC64:
		return "ppc64";
	case EM_MIPS:
		return "mips";
	case EM_S390:
		return "s390";
	default:
		return NULL;
	}
}

bool qp_image_native_layout(const struct qp_image *image)
{
	return image->bits == 64 && !image->big_endian;
}

static void identify(struct qp_image *image, const GElf_Ehdr *header)
{
	const char *machine;

	image->bits = header->e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
	image->big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
	machine = machine_name(header->e_machine, image->bits);
	if (machine)
		(void)snprintf(image->machine, sizeof(image->machine), "%s", machine);
	else
		(void)snprintf(image->machine, sizeof(image->machine), "ELF machine %u",
		               header->e_machine);
	if (header->e_machine != HOST_MACHINE || !qp_image_native_layout(image))
		(void)snprintf(image->unloadable, sizeof(image->unloadable),
		               "built for another architecture, %s%s%s; this machine is %s",
		               image->bits == 32 ? "32-bit " : "",
		               image->big_endian ? "big-endian " : "", image->machine,
		               machine_name(HOST_MACHINE, 64));
}

static enum qplug_status check_extent(const struct qp_image *image, uint64_t offset, uint64_t bytes,
                                      struct qplug_error *error)
{
	uint64_t end;

	if (__builtin_add_overflow(offset, bytes, &end))
		return DAMAGED(image, error, "the ELF headers are damaged");
	if (bytes && end > image->size)
		return DAMAGED(image, error,
		               "cut short: %zu bytes, expected at least %" PRIu64 "; copy it again",
		               image->size, end);
	return QPLUG_OK;
}

static enum qplug_status read_segments(struct qp_image *image, Elf *elf, const GElf_Ehdr *header,
                                       struct qplug_error *error)
{
	enum qplug_status status;

	/* Linkers put the section headers last, so they show even a small cut. */
	status = check_extent(image, header->e_shoff,
	                      (uint64_t)header->e_shnum * header->e_shentsize, error);
	if (!status)
		status = check_extent(image, header->e_phoff,
		                      (uint64_t)header->e_phnum * header->e_phentsize, error);
	if (status)
		return status;
	if (header->e_phnum > QP_MAX_SEGMENTS)
		return DAMAGED(image, error, "has %u segments, more than the limit of %d",
		               header->e_phnum, QP_MAX_SEGMENTS);
	image->segment_count = header->e_phnum;
	for (size_t i = 0; !status && i < image->segment_count; i++) {
		GElf_Phdr *segment = &image->segments[i];

		if (!gelf_getphdr(elf, (int)i, segment) ||
		    (segment->p_type == PT_LOAD && segment->p_filesz > segment->p_memsz))
			return DAMAGED(image, error, "ELF segment %zu is damaged", i);
		status = check_extent(image, segment->p_offset, segment->p_filesz, error);
	}
	return status;
}

/* What the file holds at that address, and how much of its segment follows. */
static const char *locate(const struct qp_image *image, uint64_t address, uint64_t *left)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		const uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
			*left = segment->p_filesz - into;
			return image->bytes + segment->p_offset + into;
		}
	}
	return NULL;
}

const void *qp_image_at(const struct qp_image *image, uint64_t address, uint64_t bytes)
{
	uint64_t left;
	const char *found = locate(image, address, &left);

	return found && bytes <= left ? found : NULL;
}

const char *qp_image_string(const struct qp_image *image, uint64_t address)
{
	uint64_t left;
	const char *found = locate(image, address, &left);

	/* Any NUL will do, and one is near the end however long the string is. */
	return found && memrchr(found, '\0', left) ? found : NULL;
}

bool qp_image_names(const struct qp_image *image, const char *symbol)
{
	return image->symbol_names &&
	       memmem(image->symbol_names, image->symbol_name_bytes, symbol, strlen(symbol) + 1);
}

static void read_dynamic(struct qp_image *image, Elf_Data *data)
{
	uint64_t values[DT_NUM] = { 0 };
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
			values[entry.d_tag] = entry.d_un.d_val;
	image->symbol_names = qp_image_at(image, values[DT_STRTAB], values[DT_STRSZ]);
	image->symbol_name_bytes = values[DT_STRSZ];
	image->relocations = qp_image_at(image, values[DT_RELA], values[DT_RELASZ]);
	image->relocation_count = image->relocations ? values[DT_RELASZ] / sizeof(Elf64_Rela) : 0;
}

static enum qplug_status read_notes(struct qp_image *image, const GElf_Phdr *segment,
                                    Elf_Data *data, struct qplug_error *error)
{
	const char *notes = image->bytes + segment->p_offset;
	size_t next = 0;
	size_t owner;
	size_t contents;
	GElf_Nhdr note;

	while ((next = gelf_getnote(data, next, &note, &owner, &contents))) {
		if (note.n_namesz != sizeof(QPLUG_NOTE_OWNER) ||
		    memcmp(notes + owner, QPLUG_NOTE_OWNER, note.n_namesz) != 0)
			continue;
		if (note.n_type == QPLUG_NOTE_ANCHOR &&
		    note.n_descsz >= sizeof(struct qplug_anchor))
			image->anchor = segment->p_vaddr + contents;
		if (note.n_type != QPLUG_NOTE_MANIFEST)
			continue;
		if (note.n_descsz > QPLUG_MAX_MANIFEST_BYTES)
			return DAMAGED(image, error, "the manifest is past the limit of %d MiB",
			               QPLUG_MAX_MANIFEST_BYTES >> 20);
		if (!memchr(notes + contents, '\0', note.n_descsz))
			return DAMAGED(image, error, "the manifest has no end");
		image->manifest = notes + contents;
	}
	return QPLUG_OK;
}

static enum qplug_status read_contents(struct qp_image *image, Elf *elf, const GElf_Phdr *segment,
                                       struct qplug_error *error)
{
	const bool dynamic = segment->p_type == PT_DYNAMIC;
	const Elf_Type note_type = segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
	Elf_Data *data;

	if ((!dynamic && segment->p_type != PT_NOTE) || !segment->p_filesz)
		return QPLUG_OK;
	/* libelf may copy what it is asked for. */
	if (segment->p_filesz > 2 * (uint64_t)QPLUG_MAX_MANIFEST_BYTES)
		return DAMAGED(image, error, "its notes are past the manifest's limit of %d MiB",
		               QPLUG_MAX_MANIFEST_BYTES >> 20);
	data = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz,
	                            dynamic ? ELF_T_DYN : note_type);
	if (!data)
		return DAMAGED(image, error, "an ELF segment is damaged: %s", elf_errmsg(-1));
	if (!dynamic)
		return read_notes(image, segment, data, error);
	read_dynamic(image, data);
	return QPLUG_OK;
}

static enum qplug_status read_elf(struct qp_image *image, Elf *elf, struct qplug_error *error)
{
	enum qplug_status status;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return DAMAGED(image, error, "cut short or damaged in its ELF header");
	identify(image, &header);
	if (header.e_type != ET_DYN)
		return DAMAGED(image, error, "is an ELF file for %s, but not a shared object",
		               image->machine);
	status = read_segments(image, elf, &header, error);
	for (size_t i = 0; !status && i < image->segment_count; i++)
		status = read_contents(image, elf, &image->segments[i], error);
	if (!status && !image->unloadable[0] && !qp_image_names(image, QPLUG_ABI_QUERY_SYMBOL))
		return DAMAGED(
			image, error,
			"is a shared object, but no plugin: it lacks " QPLUG_ABI_QUERY_SYMBOL);
	return status;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

enum qplug_status qp_image_read(struct qp_image *image, const char *name, const void *bytes,
                                size_t size, struct qplug_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	enum qplug_status status;
	Elf *elf;

	*image = (struct qp_image){ .name = name, .bytes = bytes, .size = size };
	if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return DAMAGED(image, error,
		               "not a plugin (no ELF header); `qplug pack` makes one from a model");
	pthread_once(&once, start_libelf);
	elf = elf_memory((char *)bytes, size);
	status = read_elf(image, elf, error);
	elf_end(elf);
	return status;
}

enum qplug_status qp_image_follow_anchor(const struct qp_image *image, struct qp_anchored *found,
                                         struct qplug_error *error)
{
	const uint64_t second_word = image->anchor + offsetof(struct qplug_anchor, to_constants);
	struct qplug_anchor anchor;
	const void *stored = qp_image_at(image, image->anchor, sizeof(anchor));

	if (!image->anchor || !stored)
		return DAMAGED(image, error, "has a manifest, but no anchor note");
	memcpy(&anchor, stored, sizeof(anchor));
	found->library = image->anchor + (uint64_t)anchor.to_library;
	found->constant_bytes = anchor.constant_bytes;
	found->constants = "";
	if (anchor.constant_bytes)
		found->constants = qp_image_at(image, second_word + (uint64_t)anchor.to_constants,
		                               anchor.constant_bytes);
	if (!found->constants)
		return DAMAGED(image, error, "its constants lie outside the file");
	return QPLUG_OK;
}
