#include "loader/diff/dumps/listing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	LEAST_ADDRESS_DIGITS = 6,
	MAX_LINE_BYTES = 256,
};

struct listed_line {
	uint64_t address;
	bool has_colon, has_characters;
	size_t group_digits; /* of the first group */
	size_t count;
	uint8_t bytes[MAX_LINE_BYTES];
};

static uint8_t hex_pair(const char *digits)
{
	const int high = digits[0] <= '9' ? digits[0] - '0' : (digits[0] | 32) - 'a' + 10;
	const int low = digits[1] <= '9' ? digits[1] - '0' : (digits[1] | 32) - 'a' + 10;

	return (uint8_t)(high << 4 | low);
}

void qp_write_hex_pairs(const char *digits, size_t count, FILE *bytes)
{
	for (size_t i = 0; i + 1 < count; i += 2)
		fputc_unlocked(hex_pair(digits + i), bytes);
}

/*
 * xxd has a colon, and two spaces before its characters. hexdump has no colon, and either bytes
 * with characters between bars, or little-endian words. `first` is the first line, or NULL.
 */
static bool read_line(const char *text, const struct listed_line *first, struct listed_line *line)
{
	size_t digits = strspn(text, QP_HEX_DIGITS);

	*line = (struct listed_line){ .address = strtoull(text, NULL, 16),
		                      .has_colon = text[digits] == ':' };
	if (digits < LEAST_ADDRESS_DIGITS || digits > 16)
		return false;
	for (text += digits + line->has_colon;; text += digits) {
		const size_t spaces = strspn(text, " ");

		text += spaces;
		if (line->has_colon && spaces > 1 && line->count)
			line->has_characters =
				first ? first->has_characters : strcspn(text, "\n") <= line->count;
		if (line->has_characters || *text == '|' || *text == '\n' || !*text)
			return true;
		digits = strspn(text, QP_HEX_DIGITS);
		if (!spaces || (digits != 2 && digits != 4) || line->count + 2 > MAX_LINE_BYTES)
			return false;
		line->group_digits = MAX(line->group_digits, digits);
		for (size_t i = 0; i < digits; i += 2)
			line->bytes[line->count++] =
				hex_pair(text + (line->has_colon ? i : digits - 2 - i));
	}
}

bool qp_is_hex_listing(const char *text)
{
	struct listed_line first;

	if (!read_line(text + strspn(text, "\n"), NULL, &first) || !first.count)
		return false;
	/* Without xxd's characters, a group after a colon may as well be one value. */
	return first.has_colon ? first.has_characters : first.address == 0;
}

bool qp_hex_listing_read(const char *text, size_t first_line, FILE *bytes,
                         struct qplug_error *problem)
{
	struct listed_line first, last = { 0 }, line;
	bool repeats = false;
	uint64_t end = 0;

	read_line(text + strspn(text, "\n"), NULL, &first);
	for (size_t number = first_line; *text;
	     text = strchrnul(text, '\n'), text += !!*text, number++) {
		repeats |= *text == '*';
		if (*text == '*' || strchr("\n", text[strspn(text, " ")]))
			continue;
		if (!read_line(text, &first, &line))
			return qp_refuse(problem,
			                 "line %zu is not a line of the hex listing; remove it",
			                 number);

		const uint64_t place = line.address - first.address;

		if (place > QP_MAX_PRINTED_BYTES)
			repeats = false;
		for (; repeats && last.count && end < place; end += last.count)
			fwrite(last.bytes, 1, last.count, bytes);
		/* hexdump fills out its last word, and then gives the true length. */
		if (!line.count && first.group_digits == 4 && place + 1 == end)
			fseeko(bytes, (off_t)--end, SEEK_SET);
		if (place != end)
			return qp_refuse(
				problem,
				"the address on line %zu does not follow from the lines before it; "
				"some are missing, or the addresses are not in hex",
				number);
		fwrite(line.bytes, 1, line.count, bytes);
		end += line.count;
		last = line;
		repeats = false;
	}
	return !repeats || qp_refuse(problem, "the listing ends in a '*', which hides its length");
}
