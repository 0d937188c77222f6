#!/usr/bin/env bash
# Fills the corpus folder $1 with every form of picture that the tests have.
set -euo pipefail
for picture in "${srcdir:?}"/test/media/pictures/*/*; do
	cat "$picture" >"$1/$(basename "${picture%/*}")-${picture##*/}"
done
