#!/usr/bin/env bash
# shellcheck source=test/guides/common.sh
source "${srcdir:?}/test/guides/common.sh"
need_program xxd

follow board
