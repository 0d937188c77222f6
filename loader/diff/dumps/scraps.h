/* What firmware and terminals print around a tensor's numbers. */
#ifndef QP_DIFF_DUMPS_SCRAPS_H
#define QP_DIFF_DUMPS_SCRAPS_H

/* Leaves only line feeds as line ends. */
void qp_unify_line_ends(char *text);
/* Turns colours, comments, declarations, labels, addresses and separators into spaces. */
void qp_blank_scraps(char *text);

#endif
