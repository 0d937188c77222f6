#include "loader/elf/tables.h"

#include <stdlib.h>
#include <string.h>

#include "loader/base/error.h"

/* Where the versions differ. All start alike, up to and including exports.attrs. */
struct layout {
	uint32_t version;
	size_t names, tags, constant_count, attrs_bytes;
};

#define LAYOUT(n, library, attrs)                                                                  \
	{ n, offsetof(struct library, exports.names), offsetof(struct library, exports.tags),      \
	  offsetof(struct library, constant_count), sizeof(struct attrs) }
#define COMMON(member) offsetof(struct qplug_abi_library_v2, member)

static const struct layout layouts[] = {
	LAYOUT(6, qplug_abi_library_v6, qplug_abi_attrs_v6),
	LAYOUT(5, qplug_abi_library_v5, qplug_abi_attrs_v5),
	LAYOUT(2, qplug_abi_library_v2, qplug_abi_attrs_v2),
	{ 0 },
};

uint32_t qp_known_version(size_t index)
{
	return layouts[index].version;
}

enum qplug_status qp_refuse_version(const char *name, uint32_t version, struct qplug_error *error)
{
	return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
	               "has header version %u; this loader knows versions 2, 5 and 6", version);
}

/* Reads addresses of the image, or of this process if there is none. Strays read as zero. */
struct reader {
	const struct qp_image *image;
	Elf64_Rela *relocations; /* sorted by address */
	bool strayed;
};

static const void *in_process(uint64_t address)
{
	return (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void copy(struct reader *reader, void *to, uint64_t address, size_t bytes)
{
	const void *from =
		reader->image ? qp_image_at(reader->image, address, bytes) : in_process(address);

	if (from) {
		memcpy(to, from, bytes);
	} else {
		memset(to, 0, bytes);
		reader->strayed = true;
	}
}

static uint32_t word(struct reader *reader, uint64_t address)
{
	uint32_t value;

	copy(reader, &value, address, sizeof(value));
	return value;
}

static int by_address(const void *left, const void *right)
{
	const uint64_t a = ((const Elf64_Rela *)left)->r_offset;
	const uint64_t b = ((const Elf64_Rela *)right)->r_offset;

	return (a > b) - (a < b);
}

/* In a file, a pointer's value is its relocation's addend. Packed relocations leave it in place. */
static uint64_t pointer(struct reader *reader, uint64_t address)
{
	const Elf64_Rela key = { .r_offset = address };
	const Elf64_Rela *relocation = NULL;
	uint64_t value;

	if (reader->image)
		relocation = bsearch(&key, reader->relocations, reader->image->relocation_count,
		                     sizeof(key), by_address);
	if (relocation)
		return (uint64_t)relocation->r_addend;
	copy(reader, &value, address, sizeof(value));
	return value;
}

/* Element of an array of strings; NULL if it or the array is. */
static const char *string(struct reader *reader, uint64_t array, size_t index)
{
	const uint64_t address = array ? pointer(reader, array + index * sizeof(char *)) : 0;
	const char *text;

	if (!address)
		return NULL;
	text = reader->image ? qp_image_string(reader->image, address) : in_process(address);
	reader->strayed |= !text;
	return text;
}

static void read_attributes(struct reader *reader, const struct layout *layout, uint64_t address,
                            struct qplug_export *export)
{
	union {
		struct qplug_abi_attrs_v2 v2;
		struct qplug_abi_attrs_v5 v5;
		struct qplug_abi_attrs_v6 v6;
	} attrs;
	uint32_t pages;

	copy(reader, &attrs, address, layout->attrs_bytes);
	if (layout->version == 2) {
		pages = attrs.v2.local_memory_pages;
	} else if (layout->version == 5) {
		pages = attrs.v5.local_memory_pages;
		export->constant_count = attrs.v5.constant_count;
		export->binding_count = attrs.v5.binding_count;
	} else {
		pages = attrs.v6.local_memory_pages;
		export->constant_count = attrs.v6.constant_count;
		export->binding_count = attrs.v6.binding_count;
		export->workgroup_size[0] = attrs.v6.workgroup_size_x;
		export->workgroup_size[1] = attrs.v6.workgroup_size_y;
		export->workgroup_size[2] = attrs.v6.workgroup_size_z;
	}
	export->local_memory_bytes = pages * QPLUG_ABI_PAGE_BYTES;
}

static bool read_exports(struct reader *reader, const struct layout *layout, uint64_t library,
                         struct qp_arena *arena, struct qp_tables *tables)
{
	const size_t count = tables->info.export_count;
	const uint64_t functions = pointer(reader, library + COMMON(exports.ptrs));
	const uint64_t attrs = pointer(reader, library + COMMON(exports.attrs));
	const uint64_t names = pointer(reader, library + layout->names);
	const uint64_t tags = pointer(reader, library + layout->tags);
	struct qplug_export *exports = qp_arena_array(arena, count, sizeof(*exports));

	for (size_t i = 0; exports && i < count; i++) {
		exports[i] = (struct qplug_export){ .name = string(reader, names, i),
			                            .tag = string(reader, tags, i),
			                            .constant_count = -1,
			                            .binding_count = -1 };
		if (attrs)
			read_attributes(reader, layout, attrs + i * layout->attrs_bytes,
			                &exports[i]);
		if (!functions || !pointer(reader, functions + i * sizeof(qplug_abi_export)))
			reader->strayed = true;
	}
	tables->info.exports = exports;
	tables->functions = reader->image ? NULL : in_process(functions);
	return exports != NULL;
}

static bool read_imports(struct reader *reader, uint64_t library, struct qp_arena *arena,
                         struct qplug_library_info *info)
{
	enum {
		MAX_NAME_BYTES = 4096
	};
	const uint64_t symbols = pointer(reader, library + COMMON(imports.symbols));
	struct qplug_import_name *imports =
		qp_arena_array(arena, info->import_count, sizeof(*imports));

	info->imports = imports;
	for (size_t i = 0; imports && i < info->import_count; i++) {
		const char *symbol = string(reader, symbols, i);
		const size_t length = symbol ? strnlen(symbol, MAX_NAME_BYTES) : 0;
		const bool mark_leads = info->version != 2;
		char *name;

		if (length == 0 || length == MAX_NAME_BYTES) {
			reader->strayed = true;
			break;
		}
		name = qp_arena_array(arena, length + 1, 1);
		if (!name)
			return false;
		imports[i].weak = symbol[mark_leads ? 0 : length - 1] == '?';
		imports[i].name = memcpy(name, symbol + (imports[i].weak && mark_leads),
		                         length - imports[i].weak);
	}
	return imports != NULL;
}

static enum qplug_status read_tables(struct reader *reader, uint64_t library, const char *name,
                                     struct qp_arena *arena, struct qp_tables *tables,
                                     struct qplug_error *error)
{
	struct qplug_library_info *info = &tables->info;
	const uint64_t header = pointer(reader, library + COMMON(header));
	const struct layout *layout = layouts;

	info->version = word(reader, header + offsetof(struct qplug_abi_header, version));
	if (reader->strayed || !header)
		goto damaged;
	while (layout->version && layout->version != info->version)
		layout++;
	if (!layout->version)
		return qp_refuse_version(name, info->version, error);

	info->name = string(reader, header + offsetof(struct qplug_abi_header, name), 0);
	if (!info->name)
		info->name = "";
	info->features = word(reader, header + offsetof(struct qplug_abi_header, features));
	info->sanitizer = word(reader, header + offsetof(struct qplug_abi_header, sanitizer));
	info->constant_count = word(reader, library + layout->constant_count);
	info->import_count = word(reader, library + COMMON(imports.count));
	info->export_count = word(reader, library + COMMON(exports.count));
	if (info->import_count > QPLUG_MAX_TABLE_ENTRIES ||
	    info->export_count > QPLUG_MAX_TABLE_ENTRIES)
		return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, name,
		               "has %zu exports and %zu imports; the limit is %d of each",
		               info->export_count, info->import_count, QPLUG_MAX_TABLE_ENTRIES);
	if (!read_exports(reader, layout, library, arena, tables) ||
	    !read_imports(reader, library, arena, info))
		return QP_NO_MEMORY(error, name);
	if (!reader->strayed)
		return QPLUG_OK;
damaged:
	return QP_FAIL(error, QPLUG_ERROR_DAMAGED, name, "its library tables are damaged");
}

enum qplug_status qp_tables_from_memory(struct qp_tables *tables, struct qp_arena *arena,
                                        const char *name, const void *library,
                                        struct qplug_error *error)
{
	struct reader reader = { 0 };

	return read_tables(&reader, (uintptr_t)library, name, arena, tables, error);
}

enum qplug_status qp_tables_from_image(struct qp_tables *tables, struct qp_arena *arena,
                                       const struct qp_image *image, struct qplug_error *error)
{
	const size_t count = image->relocation_count;
	struct reader reader = { .image = image };
	struct qp_anchored anchored;
	const enum qplug_status status = qp_image_follow_anchor(image, &anchored, error);

	if (status)
		return status;
	reader.relocations = qp_arena_array(arena, count, sizeof(Elf64_Rela));
	if (!reader.relocations)
		return QP_NO_MEMORY(error, image->name);
	if (count)
		memcpy(reader.relocations, image->relocations, count * sizeof(Elf64_Rela));
	qsort(reader.relocations, count, sizeof(Elf64_Rela), by_address);
	return read_tables(&reader, anchored.library, image->name, arena, tables, error);
}
