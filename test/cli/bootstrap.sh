#!/usr/bin/env bash
# ./bootstrap's own decisions, with stand-ins for the package manager and the build.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_program curl

# stand_in PATH SCRIPT
stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

mkdir bin project
cp "$srcdir/bootstrap" project/
touch project/Makefile.in
stand_in project/configure true
# shellcheck disable=SC2016
{
	stand_in bin/dpkg-query '[ "$4" != "$MISSING" ] || exit
		case $3 in *Version*) echo "$HEIF" ;; *) echo installed ;; esac'
	stand_in bin/sudo 'exec "$@"'
	stand_in bin/apt-get "echo \"\$*\" >>'$work/apt.log'"
	stand_in bin/make 'case $* in *check)
		printf "# PASS:  7\n# SKIP:  2\n# XFAIL: 0\n# FAIL:  $FAILURES\n# ERROR: 0\n" >test-suite.log
		exit $FAILURES
	esac'
}
published=${QPLUG_MODELS:-}/person_detect.tflite
unset QPLUG_MODELS
export PATH=$work/bin:$PATH MISSING='' HEIF=1.15.1-1 FAILURES=0 QPLUG_PERSON_DETECT_URL=file:///no/such/file

expect_status 2 project/bootstrap
expect_status 2 project/bootstrap demo extra

# Only what is missing is installed, and it is named.
expect_status 0 project/bootstrap deps
[[ ! -e apt.log ]] || fail "apt-get ran with nothing to install"
MISSING=libffi-dev expect_status 0 project/bootstrap deps
expect_match 'installing .*: libffi-dev$' stderr
expect_match '^install -y --no-install-recommends libffi-dev$' apt.log

# Only a newer libheif has its decoders in other packages.
if command -v dpkg >/dev/null; then
	MISSING=libheif-plugin-dav1d expect_status 0 project/bootstrap deps
	expect_no_match dav1d apt.log
	HEIF=1.19.8-1 MISSING=libheif-plugin-dav1d expect_status 0 project/bootstrap deps
	expect_match '^install .* libheif-plugin-dav1d$' apt.log
fi

expect_status 0 project/bootstrap check
expect_match 'download failed' stderr
expect_equal "$(tail -n 1 stdout)" '7 passed, 0 failed, 2 skipped'
FAILURES=1 expect_status 1 project/bootstrap check
expect_equal "$(tail -n 1 stdout)" '7 passed, 1 failed, 2 skipped'
QPLUG_MODELS=absent expect_error 'absent, which is not a folder' project/bootstrap check

QPLUG_PERSON_DETECT_URL=file://$work/apt.log expect_status 0 project/bootstrap check
expect_match 'SHA-256 is not' stderr
expect_equal "$(ls project/build/downloads)" ''

if [[ -f $published ]]; then
	cp "$published" model
	QPLUG_PERSON_DETECT_URL=file://$work/model expect_status 0 project/bootstrap check
	expect_same project/build/downloads/person_detect.tflite model
	expect_status 0 project/bootstrap check
	expect_no_match download stderr
else
	skip_part "a download that succeeds: QPLUG_MODELS lacks person_detect.tflite"
fi
