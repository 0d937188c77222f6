#include "loader/cli/models/key.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Well past what the packer takes as labels or sound settings. */
#define MAX_OPTION_FILE_BYTES (256 << 20)

struct key_maker {
	struct sha256_ctx digest;
	bool unreadable;
};

/* With its length, so that no two lists of parts give the same bytes. */
static void add(struct key_maker *maker, const void *data, size_t bytes)
{
	sha256_update(&maker->digest, sizeof bytes, (const uint8_t *)&bytes);
	sha256_update(&maker->digest, bytes, data);
}

static void add_text(struct key_maker *maker, const char *text)
{
	add(maker, text ? text : "", text ? strlen(text) + 1 : 0);
}

static void add_contents(void *context, const char *path)
{
	struct key_maker *maker = context;
	char block[1 << 14];
	struct stat about;
	ssize_t bytes = -1;

	add_text(maker, path);
	if (stat(path, &about) || S_ISDIR(about.st_mode))
		return;

	const int fd = S_ISREG(about.st_mode) && about.st_size <= MAX_OPTION_FILE_BYTES
	                       ? open(path, O_RDONLY | O_CLOEXEC)
	                       : -1;

	while (fd >= 0 && (bytes = read(fd, block, sizeof block)) > 0)
		add(maker, block, (size_t)bytes);
	if (bytes < 0)
		maker->unreadable = true;
	if (fd >= 0)
		close(fd);
}

/* Reading or running a compiler would take longer than all the rest. No write keeps the ctime. */
static void add_program(struct key_maker *maker, const char *path)
{
	struct stat about;

	if (stat(path, &about) || !S_ISREG(about.st_mode))
		return;

	const int64_t identity[] = { (int64_t)about.st_ino, about.st_size, about.st_ctim.tv_sec,
		                     about.st_ctim.tv_nsec };

	add(maker, identity, sizeof identity);
}

/* Every match counts, since a wrapper such as ccache runs the next one. */
static void add_command(struct key_maker *maker, const char *name)
{
	const char *search = getenv("PATH");
	char *folders = qp_text("%s", search ? search : "/bin:/usr/bin"), *rest = folders;

	/* An argument may name a file of further arguments. */
	if (strchr(name, '/') || *name == '@')
		add_program(maker, name + (*name == '@'));
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		char *path = qp_text("%s/%s", *folder ? folder : ".", name);

		add_program(maker, path);
		free(path);
	}
	free(folders);
}

static void add_toolchain(struct key_maker *maker, const char *compiler)
{
	static const char *const variables[] = {
		"CCACHE_CC",     "CCACHE_COMPILER", "CCACHE_PATH",    "CCC_OVERRIDE_OPTIONS",
		"COMPILER_PATH", "CPATH",           "C_INCLUDE_PATH", "GCC_EXEC_PREFIX",
		"LD_RUN_PATH",   "LIBRARY_PATH",
	};
	char *words = qp_text("%s as ld", compiler), *rest = words;

	/* A program's path may have spaces in it. */
	if (strchr(compiler, '/'))
		add_program(maker, compiler);
	for (const char *word; (word = strsep(&rest, " \t"));)
		add_command(maker, word);
	for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
		add_text(maker, getenv(variables[i]));
	free(words);
}

bool qp_cache_key(const struct qp_model_file *model, const struct qp_model_options *options,
                  struct qp_sha256 *key)
{
	const uint32_t cpu_paths = qp_paths_of_this_cpu();
	char **words = qp_model_option_words(options);
	struct key_maker maker = { 0 };
	uint8_t digest[SHA256_DIGEST_SIZE];

	sha256_init(&maker.digest);
	add(&maker, model->data, model->bytes);
	add_text(&maker, options->pack.name ? NULL : model->name);
	for (char **word = words; *word; word++)
		add_text(&maker, *word);
	qp_model_option_files(options, add_contents, &maker);
	add(&maker, &cpu_paths, sizeof cpu_paths);
	/* The packer, and the kernels that it carries. */
	add_program(&maker, "/proc/self/exe");
	add_toolchain(&maker, options->pack.compiler);
	sha256_digest(&maker.digest, sizeof digest, digest);
	*key = (struct qp_sha256){ 0 };
	base16_encode_update(key->hex, sizeof digest, digest);
	qp_free_words(words);
	return !maker.unreadable;
}
