#!/usr/bin/env bash
# The console sessions in docs/running.md print what they show.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"
need_feature PICTURES

cp "$builddir"/plugin/models/fashion{,_staged}.so "$srcdir"/plugin/models/pictures/* .
# shellcheck disable=SC2016
sed -n '/^```console$/,/^```$/{/^```/!p}' "$srcdir/docs/running.md" >shown
expect_match '^\$ qplug run' shown
sed -n 's/^\$ //p' shown | while IFS= read -r command; do
	echo "\$ $command"
	bash -c "$command" </dev/null
done >printed

diff -u shown printed
