#ifndef QP_CLI_INPUT_PROBLEM_H
#define QP_CLI_INPUT_PROBLEM_H

#include <stdbool.h>

/* What is wrong with an input, kept until its turn comes to be reported after the file's name. */
struct qp_problem {
	char text[400];
};

/* Fills `problem` and returns false. */
bool qp_refuse(struct qp_problem *problem, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
