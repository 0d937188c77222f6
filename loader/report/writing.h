/* What the reports of every command share: users' text, JSON values and the frame of a page. */
#ifndef QP_REPORT_WRITING_H
#define QP_REPORT_WRITING_H

#include <jansson.h>
#include <locale.h>
#include <qplug/comparison.h>

/* Users' text, made safe for a terminal, or for a page. False for lack of memory. */
bool qp_write_printable(FILE *out, const char *text);
bool qp_write_escaped(FILE *page, const char *text);

/* A page's start, up to where its title goes. */
extern const char qp_page_head[];

/* A JSON value that lacks memory for any of its parts becomes NULL as a whole. */
json_t *qp_json_number(double value); /* null for NaN and infinity, which JSON lacks */
json_t *qp_json_count(uint64_t value);
void qp_json_set(json_t **object, const char *key, json_t *value);
void qp_json_append(json_t **list, json_t *value);
/* Releases the value. Reals get that many digits, or for 0 all. False for lack of memory. */
bool qp_write_json_line(FILE *out, json_t *value, int digits);

/*
 * A host's decimal commas would break numbers that are read or written. The first gives the thread
 * the C locale, and returns what the second needs: NULL for lack of memory.
 */
locale_t qp_enter_plain_locale(void);
void qp_leave_plain_locale(locale_t before);

#endif
