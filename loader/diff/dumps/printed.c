#include "loader/diff/dumps/printed.h"

#include "loader/diff/dumps/listing.h"
#include "loader/diff/dumps/scraps.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define DIGITS "0123456789"

/* What a word can be. A file has the union of its words'. */
enum {
	PREFIXED = 1 << 0, /* 0x7f */
	LETTERS = 1 << 1,  /* 7f */
	PLAIN = 1 << 2,    /* 12; not 0 to 9, which are the same in both bases */
	PADDED = 1 << 3,   /* 05 */
	SIGNED = 1 << 4,   /* -5 */
	REAL = 1 << 5,     /* 0.5 */
	NO_NUMBER = 1 << 6,
};

enum {
	/* Numbers shorter than these have had their zeros dropped, as by %g, which keeps six
	 * digits. */
	LEAST_DECIMALS = 2,
	LEAST_DIGITS = 3,
	USUAL_DIGITS = 6,
	MAX_SHOWN = 24,
};

struct word {
	const char *text;
	size_t length, line;
	unsigned kind;
	size_t digits; /* without a sign or 0x */
};

/* The lines from the first that has only numbers to the last that has. */
struct survey {
	const char *start, *end;
	size_t first_line;
	unsigned kinds;
	size_t count, least_digits, most_digits;
	bool one_to_a_line;
};

static unsigned kind_of(struct word *word)
{
	const char *text = word->text + (*word->text == '-' || *word->text == '+');
	const char *end = word->text + word->length;
	const bool prefixed = text[0] == '0' && (text[1] | 32) == 'x',
		   is_signed = text > word->text;
	char *rest;

	text += prefixed ? 2 : 0;
	word->digits = (size_t)(end - text);
	if (word->digits && strspn(text, DIGITS) == word->digits && !prefixed)
		return is_signed ? SIGNED : word->digits == 1 ? 0 : *text == '0' ? PADDED : PLAIN;
	if (word->digits && strspn(text, QP_HEX_DIGITS) == word->digits && (prefixed || !is_signed))
		return prefixed ? PREFIXED : LETTERS;
	(void)strtod(word->text, &rest);
	return !prefixed && rest > word->text && rest + (*rest == 'f') == end ? REAL : NO_NUMBER;
}

/* Moves on from the word, which may be an empty one. */
static bool next_word(struct word *word, const char *end)
{
	for (word->text += word->length; *word->text == ' ' || *word->text == '\n'; word->text++)
		word->line += *word->text == '\n';
	word->length = strcspn(word->text, " \n");
	if (word->text >= end || !word->length)
		return false;
	word->kind = kind_of(word);
	return true;
}

static bool refuse_word(struct qplug_error *problem, const struct word *word, const char *why)
{
	return qp_refuse(problem, "line %zu: '%.*s' %s", word->line,
	                 (int)MIN(word->length, MAX_SHOWN), word->text, why);
}

static void add_line(struct survey *survey, const struct survey *line)
{
	if (!survey->count) {
		*survey = *line;
		return;
	}
	survey->end = line->end;
	survey->kinds |= line->kinds;
	survey->count += line->count;
	survey->least_digits = MIN(survey->least_digits, line->least_digits);
	survey->most_digits = MAX(survey->most_digits, line->most_digits);
	survey->one_to_a_line &= line->one_to_a_line;
}

/* Lines of words may come before and after the numbers, but among them they mean damage. */
static bool survey_text(const char *text, size_t first_line, struct survey *survey,
                        struct qp_printed *printed, struct qplug_error *problem)
{
	struct word stray = { 0 };
	bool interrupted = false;

	for (size_t number = first_line; *text; number++) {
		struct survey line = { text, strchrnul(text, '\n'), number,
			               .least_digits = SIZE_MAX };
		struct word word = { text, .line = number };

		text = line.end + !!*line.end;
		if (word.text + strspn(word.text, " ") == line.end)
			continue;
		while (!(line.kinds & NO_NUMBER) && next_word(&word, line.end)) {
			line.kinds |= word.kind;
			line.one_to_a_line = ++line.count == 1;
			line.least_digits = MIN(line.least_digits, word.digits);
			line.most_digits = MAX(line.most_digits, word.digits);
		}
		if (!(line.kinds & NO_NUMBER)) {
			if (interrupted) {
				refuse_word(problem, &stray,
				            "is not a number, and lies among the values");
				return false;
			}
			add_line(survey, &line);
		} else if (!interrupted) {
			stray = word;
			printed->skipped_line = number;
			interrupted = survey->count;
		}
	}
	if (survey->count)
		return true;
	if (stray.text)
		refuse_word(problem, &stray, "is not a number, and no line has only numbers");
	else
		qp_refuse(problem, "it holds no numbers");
	return false;
}

static enum qp_base base_shown(const struct survey *survey, enum qplug_type type)
{
	const size_t element_digits = 2 * qplug_type_bytes(type);
	const size_t width = survey->least_digits == survey->most_digits ? survey->most_digits : 0;

	if (survey->kinds & (REAL | SIGNED) && !(survey->kinds & PREFIXED))
		return QP_BASE_DECIMAL;
	if (survey->kinds & (PREFIXED | LETTERS))
		return QP_BASE_HEX;
	if (survey->kinds & PADDED && (width == 2 || width == element_digits))
		return QP_BASE_HEX;
	/* As xxd -p prints. */
	if (survey->one_to_a_line && survey->most_digits > 20)
		return QP_BASE_HEX;
	if (qplug_type_is_float(type))
		return width == element_digits ? QP_BASE_HEX : QP_BASE_DECIMAL;
	return survey->most_digits > element_digits ? QP_BASE_DECIMAL : QP_BASE_UNKNOWN;
}

static void note_precision(const struct word *word, struct qp_precision_of_print *precision)
{
	const size_t mantissa = strspn(word->text, "+-." DIGITS), lead = strspn(word->text, "+-.0");
	const char *point = memchr(word->text, '.', mantissa);
	const ptrdiff_t decimals = point ? word->text + mantissa - point - 1 : 0;
	const bool has_exponent = (word->text[mantissa] | 32) == 'e';
	const int digits = (int)(mantissa - lead) - (point && point > word->text + lead);

	precision->digits = MAX(precision->digits, MAX(digits, 1));
	/* "0.00e+00" is zero itself. */
	if (decimals < LEAST_DECIMALS || (has_exponent && !digits))
		return;

	const double exponent = has_exponent ? strtod(word->text + mantissa + 1, NULL) : 0;
	const double half_unit = 0.5 * pow(10, exponent - (double)decimals);

	if (precision->half_unit == 0 || half_unit < precision->half_unit)
		precision->half_unit = half_unit;
}

double qp_rounding_of_print(struct qp_precision_of_print precision, double value)
{
	if (!precision.digits || !isfinite(value))
		return 0;
	if (precision.half_unit == 0 || precision.digits < LEAST_DIGITS)
		precision.digits = MAX(precision.digits, USUAL_DIGITS);

	const double rounding =
		fmax(precision.half_unit,
	             0.5 * pow(10, floor(log10(fabs(value))) + 1 - precision.digits));

	/* The printed number was rounded once more, to a float. */
	return rounding + fmin(rounding, fabs(value) * 0x1p-24);
}

static bool write_integer(const struct word *word, enum qp_base base, size_t bytes, FILE *values,
                          struct qplug_error *problem)
{
	errno = 0;

	int64_t value = base == QP_BASE_HEX ? (int64_t)strtoull(word->text, NULL, 16)
	                                    : strtoll(word->text, NULL, 10);

	/* numpy.savetxt writes -128 as -1.28e+02. */
	if (word->kind == REAL) {
		const double real = strtod(word->text, NULL);

		if (real != floor(real) || fabs(real) > 0x1p53)
			return refuse_word(problem, word,
			                   "is a real value; print the tensor's raw integers");
		value = (int64_t)real;
	}
	/* printf widens a negative value to an int, which has 32 bits or 16. */
	if (base == QP_BASE_HEX && word->digits == 8 && bytes < 4 && *word->text != '-')
		value = (int32_t)value;
	if (base == QP_BASE_HEX && word->digits == 4 && bytes < 2 && *word->text != '-')
		value = (int16_t)value;
	if (errno || !qp_fits_element(value, bytes))
		return refuse_word(
			problem, word,
			"does not fit an element of this tensor; print one value at a time");
	fwrite_unlocked(&value, 1, bytes, values);
	return true;
}

static bool write_values(const struct survey *survey, const struct qplug_tensor *tensor,
                         enum qp_base base, FILE *values, struct qp_printed *printed,
                         struct qplug_error *problem)
{
	const bool is_hex = base == QP_BASE_HEX;
	const size_t element_bytes = qplug_type_bytes(tensor->type);
	const bool as_bytes =
		is_hex && survey->most_digits <= 2 && survey->count % tensor->bytes == 0;
	const bool as_runs =
		is_hex && survey->one_to_a_line && !(survey->kinds & PREFIXED) &&
		(survey->most_digits > 16 || (survey->count == 1 && tensor->elements > 1));
	const bool as_floats = !is_hex && qplug_type_is_float(tensor->type);
	const unsigned foreign = survey->kinds & PREFIXED ? LETTERS | PLAIN | PADDED | SIGNED | REAL
	                         : is_hex                 ? 0
	                                                  : LETTERS;

	for (struct word word = { survey->start, .line = survey->first_line };
	     next_word(&word, survey->end);) {
		if (word.kind & foreign)
			return refuse_word(problem, &word,
			                   "is not in the base of the other numbers");
		if (as_runs && word.digits % 2)
			return refuse_word(problem, &word, "has an odd number of hex digits");
		if (as_runs) {
			qp_write_hex_pairs(word.text, word.length, values);
		} else if (as_floats) {
			const float value = strtof(word.text, NULL);

			note_precision(&word, &printed->precision);
			fwrite_unlocked(&value, 1, sizeof value, values);
		} else if (!write_integer(&word, base, as_bytes ? 1 : element_bytes, values,
		                          problem)) {
			return false;
		}
	}
	return true;
}

bool qp_printed_read(char *text, size_t first_line, const struct qplug_tensor *tensor,
                     struct qp_base_hints hints, FILE *values, struct qp_printed *printed,
                     struct qplug_error *problem)
{
	struct survey survey = { 0 };

	*printed = (struct qp_printed){ 0 };
	qp_unify_line_ends(text);
	if (qp_is_hex_listing(text))
		return qp_hex_listing_read(text, first_line, values, problem);
	qp_blank_scraps(text);
	if (!survey_text(text, first_line, &survey, printed, problem))
		return false;

	enum qp_base base = base_shown(&survey, tensor->type);

	/* Padding and width are only hints, so a name counts for more. */
	if (hints.named && !(survey.kinds & ~(PLAIN | PADDED)))
		base = hints.named;
	else if (!(survey.kinds & PREFIXED) && !qplug_type_is_float(tensor->type))
		printed->base = base;
	if (!base)
		base = survey.kinds ? hints.likely : QP_BASE_DECIMAL;
	printed->ambiguous = !base;
	if (!base)
		return qp_refuse(problem, "its numbers could be hex or decimal; end its name in "
		                          ".hex or .dec, or print them with 0x");
	return write_values(&survey, tensor, base, values, printed, problem);
}
