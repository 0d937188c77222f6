ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)
# Contraction would change the quantization arithmetic, which must round after every step.
AM_CFLAGS = -std=c11 -ffp-contract=off -fvisibility=hidden -pthread $(WARNING_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
noinst_DATA =
check_PROGRAMS =
check_DATA =
TESTS =
TEST_EXTENSIONS = .sh
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs/performance.svg \
	.clang-format .clang-tidy mypy.ini ruff.toml $(srcdir)/docs/*.md \
	$(srcdir)/docs/examples/*.*

include loader/local.am

if WITH_COMMAND
include loader/host/local.am
include loader/data.am
include plugin/kernels/local.am
include plugin/pack/local.am
include loader/cli/local.am
include loader/python/local.am
include plugin/models/local.am
include test/local.am
endif
