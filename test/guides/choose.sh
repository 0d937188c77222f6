#!/usr/bin/env bash
# shellcheck source=test/guides/common.sh
source "${srcdir:?}/test/guides/common.sh"
[[ -d /usr/share/datasets/fashion-mnist ]] || skip "dataset-fashion-mnist is not installed"

follow choose
expect_match '<img' report.html
