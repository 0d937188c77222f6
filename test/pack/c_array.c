/* C source, as tools and people write it, gives exactly the model's bytes or names its fault. */
#include <criterion/criterion.h>
#include <string.h>

#include "plugin/pack/support/model_bytes.h"

#define MODEL "\x1c\0\0\0TFL3\xff\n"
#define HEAD "0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33"
#define LIST HEAD ", 0xff, 0x0a"
#define NOTATIONS 5

static struct qp_arena memory;
static struct qp_problems problems;

static void release(void)
{
	qp_arena_free(&memory);
	qp_problems_release(&problems);
}

TestSuite(c_array, .fini = release);

static void expect_bytes(const char *text, size_t bytes, const void *model, size_t model_bytes)
{
	const void *found = qp_model_among(text, &bytes, &memory, &problems);

	cr_assert(found, "%s: %s", text, problems.lines[0]);
	cr_assert(bytes == model_bytes && memcmp(found, model, bytes) == 0, "misread: %s", text);
}

Test(c_array, every_form_gives_the_same_bytes)
{
	static const char *const texts[] = {
		"unsigned char m[] = {\n  " LIST "\n};\nunsigned int m_len = 10;\n",
		"  " LIST "\n",
		"#include <cstdint>\n#include \"a//b.h\"\nalignas(16) const unsigned char m[] = {"
		"0x1c,0x0,0x0,0x0,0x54,0x46,0x4c,0x33,0xff,0xa,};\nconst unsigned int m_size = 10;",
		"\xef\xbb\xbf// it's caf\xe9\r\nconst byte m[10] PROGMEM = {\r\n" LIST
		",\r\n};\r\n",
		"// old Mac\rchar m[] = {" LIST "};\r",
		"#define AT(X) __attribute__((section(#X)))\n#if A \\\n && B\n#error "
		"don't\n#endif\n"
		"#define m_len 10\nAT(flash) ALIGN(16) const uint8_t m[m_len] AT(\"x\") = {" LIST
		"};",
		"int8_t m[] = { 28, 0, 00, 0u, 'T', 'F', 0114, /* } */ 0X33, // 1,\n -1, '\\n' };",
		"char m[11] = \"\\034\\0\\00\\000TFL\\x33\\377\\n\"; int m_len = 11;",
		"char m[] = {\"\\x1c\\x00\"\n\"\\x00\\x00\" /**/ \"TF\\\r\nL3\" \"\" "
		"\"\\xff\\x0a\"};",
		"[[gnu::aligned(8)]] std::array<uint8_t, 10> m{{" LIST "}};",
		"float in[3] = {1.5f, -2e3, 1'000}; char *names[] = {\"}\", \"\\\"\"}; int in_len "
		"= 3;"
		"char m[] = {" LIST
		"}; short after[2] = {300, 1}; int m_len = sizeof m; int m_size = 5 * 2;",
		"/* char old[] = {" HEAD "}; */\n// char older[] = {" HEAD "};\nchar m[] = {" LIST
		"};",
		"#if A\nchar m[] = {" LIST "};\n#else\nalignas(8) char m[] = {" LIST "};\n#endif",
	};
	char wide[200] = "\xff\xfe";

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		expect_bytes(texts[i], strlen(texts[i]), MODEL, sizeof(MODEL) - 1);
	for (size_t i = 0; texts[1][i]; i++)
		wide[2 + 2 * i] = texts[1][i];
	expect_bytes(wide, 2 + 2 * strlen(texts[1]), MODEL, sizeof(MODEL) - 1);
}

Test(c_array, each_fault_is_named)
{
	static const char *const cases[][2] = {
		{ "char m[] = {" LIST "};\nint m_len = 12;",
		  "line 2: `m_len` gives the model 12 bytes, but its array has 10" },
		{ "#define M_SIZE 9\nchar m[] = {" LIST "};",
		  "line 1: `M_SIZE` gives the model 9" },
		{ "char m[16] = {" LIST "};", "`m` gives the model 16" },
		{ "char m[] = {" HEAD ",\n0x100, 1};", "line 2: the model's array has `0x100`" },
		{ "char m[] = {" HEAD ",\r\n1 2};", "line 2: the model's array has `2`" },
		{ "char m[] = {" HEAD ",\r...\r1};", "line 2: the model's array has `.`" },
		{ "char m[] = {" HEAD ",\n#if A\n1\n#endif\n};", "has `#`" },
		{ "char m[] = {" HEAD ", 09, 1};", "has `09`" },
		{ "char m[] = \"\\x1c\\0\\0\\0TFL3\\xffa\"; int n;", "where a byte" },
		{ "char a[] = {" LIST "};\nchar b[] = {" HEAD "};",
		  "two models, `a` at line 1 and `b` at line 2" },
		{ "extern const unsigned char m[];", "no array in this source" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		size_t bytes = strlen(cases[i][0]);

		cr_assert_null(qp_model_among(cases[i][0], &bytes, &memory, &problems), "%s",
		               cases[i][0]);
		cr_assert_eq(problems.count, (int)i + 1);
		cr_expect(strstr(problems.lines[i], cases[i][1]), "%s", problems.lines[i]);
	}
}

Test(c_array, a_cut_anywhere_in_the_array_is_found)
{
	static const char *const texts[] = {
		"char m[] = {" HEAD ",@ 0xff, /* c */ 'a', -1 }",
		"char m[] = \"\\x1c\\0\\0\\0TFL3@\\xff\" \"\\012\\\\\";",
	};

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		const char *text = texts[i], *mark = strchr(text, '@');

		for (int kept = 0; mark[1 + kept]; kept++) {
			const char *cut = qp_format(&memory, "%.*s%.*s", (int)(mark - text), text,
			                            kept, mark + 1);
			size_t bytes = strlen(cut);

			cr_assert_null(qp_model_among(cut, &bytes, &memory, &problems), "%s", cut);
			cr_expect(strstr(problems.lines[problems.count - 1], "cut short"), "%s",
			          cut);
		}
	}
}

Test(c_array, every_byte_survives_every_notation)
{
	uint8_t model[8 + 256] = MODEL;

	for (int value = 0; value < 256; value++)
		model[8 + value] = (uint8_t)value;
	for (size_t i = 0; i < NOTATIONS; i++) {
		const char *text = "";

		for (size_t at = 0; at < sizeof(model); at++) {
			const char *const values[NOTATIONS] = {
				qp_format(&memory, "%d,", model[at]),
				qp_format(&memory, "%#x,", model[at]),
				qp_format(&memory, "%#o,", model[at]),
				qp_format(&memory, "'\\x%x',", model[at]),
				qp_format(&memory, "\"\\%o\"", model[at]),
			};

			text = qp_format(&memory, "%s%s", text, values[i]);
		}
		text = qp_format(&memory, "char m[] = {%s};", text);
		expect_bytes(text, strlen(text), model, sizeof(model));
	}
}

Test(c_array, other_files_are_left_to_the_model_reader)
{
	static const char *const texts[] = { "", "cat\ndog\n", "<pre>char m[] = {" LIST "};" };

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		expect_bytes(texts[i], strlen(texts[i]), texts[i], strlen(texts[i]));
}
