#!/usr/bin/env bash
# shellcheck source=test/guides/common.sh
source "${srcdir:?}/test/guides/common.sh"

follow wake-word
