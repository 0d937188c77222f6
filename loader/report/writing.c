#include "loader/report/writing.h"

#include <internal/text.h>
#include <math.h>

/* clang-format off */
const char qp_page_head[] =
"<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
"<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
"<meta http-equiv='Content-Security-Policy'\n"
"  content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
"<style>\n"
":root { --ink: #1c2128; --dim: #5c6570; --line: #dde1e6; --back: #f6f7f9; --card: #fff;\n"
"  --a: #1f6fd0; --b: #bf5600; --good: #1a7f37; --bad: #c62828; color-scheme: light dark }\n"
"@media (prefers-color-scheme: dark) {\n"
"  :root { --ink: #e6e9ed; --dim: #9aa4af; --line: #343b44; --back: #14171c;\n"
"    --card: #1d2229; --a: #6cb0ff; --b: #ffa657; --good: #56d364; --bad: #ff7b72 } }\n"
"body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--back);\n"
"  max-width: 1080px; margin: 32px auto; padding: 0 16px; overflow-wrap: anywhere }\n"
"h1 { font-size: 28px; line-height: 1.2; margin: 0 0 6px }\n"
"h2 { font-size: 17px; margin: 0 }\n"
"p { margin: 4px 0 }\n"
"section { background: var(--card); border: 1px solid var(--line); border-radius: 8px;\n"
"  padding: 16px }\n"
"body > section, .row { margin-top: 16px }\n"
".row { display: grid; gap: 16px;\n"
"  grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)) }\n"
".a { color: var(--a) } .b { color: var(--b) } .dim, th, small { color: var(--dim) }\n"
".right { color: var(--good) } .right::after { content: ' \\2713' }\n"
".wrong { color: var(--bad) } .wrong::after { content: ' \\2717' }\n"
".big { font-size: 26px; font-weight: 600 }\n"
".warning { border-left: 4px solid var(--bad); padding: 8px 12px; margin-top: 12px }\n"
"svg { width: 100%; max-width: 560px; margin-top: 8px; font-size: 12px; color: var(--dim) }\n"
"text, circle { fill: currentColor; text-anchor: middle }\n"
".grid { stroke: var(--line) }\n"
"g { font-weight: 600 }\n"
"g path, polyline { stroke: currentColor; stroke-width: 2; fill: none }\n"
".scroll { overflow: auto; max-height: 640px }\n"
"table { border-collapse: collapse; width: 100%; min-width: 720px }\n"
"th, td { padding: 5px 10px; text-align: right; border-bottom: 1px solid var(--line) }\n"
"th { font-weight: 500; white-space: nowrap; position: sticky; top: 0;\n"
"  background: var(--card) }\n"
"th::first-letter { text-transform: uppercase }\n"
"tr > :first-child { text-align: left; padding-left: 0 }\n"
".bars { width: 24% }\n"
".narrow { min-width: 0 } .narrow tr > :nth-child(2) { text-align: left }\n"
".layers td { white-space: nowrap }\n"
".layers tr > :nth-child(3), .layers tr > :last-child { text-align: left }\n"
".loss { color: var(--bad) } .gain { color: var(--good) }\n"
"td div { height: 5px; margin: 2px 0; background: currentColor }\n"
".gallery { display: grid; gap: 14px; margin-top: 12px; font-size: 13px;\n"
"  grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)) }\n"
"figure { display: flex; gap: 10px; margin: 0; align-items: flex-start }\n"
".scenes { grid-template-columns: repeat(auto-fill, minmax(min(480px, 100%), 1fr)) }\n"
".scenes figure { display: grid; grid-template-columns: 1fr 1fr; gap: 2px 8px }\n"
".scenes small { grid-column: span 2 }\n"
".scenes svg { display: block; margin: 0 0 2px; max-height: 360px; background: #555 }\n"
".scenes rect { fill: none; stroke: currentColor; stroke-width: 2;\n"
"  vector-effect: non-scaling-stroke }\n"
".scenes text { text-anchor: start; stroke: #000; stroke-width: .25em; paint-order: stroke }\n"
".truth { color: #fff; stroke-dasharray: 4 3 } .shared { color: #8cf } .alone { color: #fd3 }\n"
".hit { color: #4e6 } .stray { color: #f66 }\n"
"img { border-radius: 4px }\n"
"small { display: block; font-size: 11px }\n"
"</style>\n";
/* clang-format on */

bool qp_write_printable(FILE *out, const char *text)
{
	char *printable = qp_text_mend(text, QP_MEND_PRINTABLE);
	const bool mended = printable;

	fputs(mended ? printable : "", out);
	free(printable);
	return mended;
}

bool qp_write_escaped(FILE *page, const char *text)
{
	char *printable = qp_text_mend(text, QP_MEND_PRINTABLE);
	const bool mended = printable;

	for (const char *c = printable; c && *c; c++) {
		if (strchr("<>&\"'", *c))
			fprintf(page, "&#%d;", *c);
		else
			fputc(*c, page);
	}
	free(printable);
	return mended;
}

json_t *qp_json_number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *qp_json_count(uint64_t value)
{
	return json_integer((json_int_t)value);
}

void qp_json_set(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value)) {
		json_decref(*object);
		*object = NULL;
	}
}

void qp_json_append(json_t **list, json_t *value)
{
	if (json_array_append_new(*list, value)) {
		json_decref(*list);
		*list = NULL;
	}
}

/* A failure that the stream does not know of is a lack of memory. */
bool qp_write_json_line(FILE *out, json_t *value, int digits)
{
	bool written =
		value && (json_dumpf(value, out, JSON_REAL_PRECISION(digits)) == 0 || ferror(out));

	if (written)
		fputc('\n', out);
	json_decref(value);
	return written;
}

locale_t qp_enter_plain_locale(void)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	return plain ? uselocale(plain) : NULL;
}

void qp_leave_plain_locale(locale_t before)
{
	freelocale(uselocale(before));
}
