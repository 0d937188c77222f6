/* Readings and times are ASCII in every code page, so only UTF-16 and UTF-32 need decoding. */
#include "loader/media/tables/lines.h"

#include "loader/media/byte_order.h"

#include <internal/cells.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum {
	END_OF_TEXT = 0x1a,
	MAX_CHARACTER_BYTES = 4
};

static bool read_mark(struct qp_lines *lines, struct qplug_error *problem)
{
	static const struct byte_order_mark {
		const char *bytes;
		size_t length, unit_bytes;
	} marks[] = { { "\xff\xfe\0\0", 4, 4 }, { "\0\0\xfe\xff", 4, 4 }, { "\xff\xfe", 2, 2 },
		      { "\xfe\xff", 2, 2 },     { "\xef\xbb\xbf", 3, 1 }, { "", 0, 1 } };
	const struct byte_order_mark *mark = marks;
	struct qp_record_file *file = lines->file;

	lines->text = malloc(QP_MAX_LINE_BYTES + MAX_CHARACTER_BYTES + 1);
	if (!lines->text)
		return qp_lacks_memory(problem);
	if (!qp_records_look_ahead(file, 4, problem))
		return false;
	while (mark->length > file->ahead_bytes || memcmp(file->ahead, mark->bytes, mark->length))
		mark++;
	lines->unit_bytes = mark->unit_bytes;
	lines->big_endian = mark->bytes[0] != '\xff';
	qp_records_pass(file, mark->length);
	return true;
}

static uint32_t take_unit(struct qp_lines *lines)
{
	const uint32_t unit =
		qp_unsigned_at(lines->file->ahead, lines->unit_bytes, lines->big_endian);

	qp_records_pass(lines->file, lines->unit_bytes);
	return unit;
}

static enum qp_progress finish_line(struct qp_lines *lines)
{
	static const char *const plain[][2] = { { u8"\u2212", "-" },
		                                { QP_NO_BREAK_SPACE, " " },
		                                { u8"\u202f", " " },
		                                { u8"\u2019", "'" },
		                                { u8"\ufeff", "" } };
	const bool wide = lines->beyond_ascii;

	lines->text[lines->length] = '\0';
	for (size_t i = 0; wide && i < sizeof plain / sizeof *plain; i++)
		qp_make_plain(lines->text, plain[i][0], plain[i][1]);
	if (wide && u8_check((const uint8_t *)lines->text, strlen(lines->text)))
		qp_make_plain(lines->text, "\xa0", " ");
	lines->length = 0;
	lines->beyond_ascii = false;
	lines->number++;
	return QP_GOT_ONE;
}

static bool append(struct qp_lines *lines, uint32_t unit, struct qplug_error *problem)
{
	uint8_t *end = (uint8_t *)lines->text + lines->length;

	if (unit == 0)
		return qp_refuse(problem, "line %" PRIu64 " is not text; save it as CSV in UTF-8",
		                 lines->number + 1);
	if (lines->length >= QP_MAX_LINE_BYTES)
		return qp_refuse(problem, "line %" PRIu64 " passes the limit of %d bytes",
		                 lines->number + 1, QP_MAX_LINE_BYTES);

	const int bytes = lines->unit_bytes > 1 ? u8_uctomb(end, unit, MAX_CHARACTER_BYTES) : 0;

	if (bytes <= 0)
		*end = lines->unit_bytes > 1 ? '?' : (uint8_t)unit;
	lines->beyond_ascii |= unit >= 0x80;
	lines->length += bytes > 0 ? (size_t)bytes : 1;
	return true;
}

enum qp_progress qp_lines_next(struct qp_lines *lines, bool may_wait, struct qplug_error *problem)
{
	struct qp_record_file *file = lines->file;

	if (!lines->text && !read_mark(lines, problem))
		return QP_FAILED;
	for (;;) {
		if (file->ahead_bytes < lines->unit_bytes) {
			if (file->live && !may_wait)
				return QP_WOULD_WAIT;
			if (!qp_records_look_ahead(file, lines->unit_bytes, problem))
				return QP_FAILED;
			if (file->ahead_bytes < lines->unit_bytes)
				return lines->length && file->ended ? finish_line(lines) : QP_ENDED;
		}

		const uint32_t unit = take_unit(lines);
		const bool is_end = unit == '\r' || unit == '\n', follows = lines->after_return;

		/* A line ends in LF, or in any number of CRs and perhaps an LF. */
		lines->after_return = unit == '\r';
		if (is_end && !follows)
			return finish_line(lines);
		if (!is_end && unit != END_OF_TEXT && !append(lines, unit, problem))
			return QP_FAILED;
	}
}
