#!/usr/bin/env bash
# Plugins that earlier releases packed still give the results that those releases gave.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PICTURES
need_program jq
[[ $(uname -m) == x86_64 ]] || skip "the released plugins are for x86-64"

# 0.1.0 decoded a large JPEG as --draft does.
results='[.input, .plugin, .outputs, (.top[] | [.index, .label, .score])]'
cp "$srcdir"/plugin/models/pictures/* .
for plugin in "$srcdir"/test/released/*/*.so; do
	mapfile -t pictures < <(jq -r .input "${plugin%.so}.jsonl")
	jq -c "$results" "${plugin%.so}.jsonl" >expected
	qplug run "$plugin" "${pictures[@]}" --json --draft | jq -c "$results" | diff expected -
	qplug run "$plugin" "${pictures[@]}" --json --draft --isa portable | jq -c "$results" | diff expected -
	qplug verify "$plugin"
done

qplug run "$srcdir/test/released/0.1.0/staged.so" bag.png --dump stages
(cd stages && sha256sum -- *) | diff "$srcdir/test/released/0.1.0/stages.sha256" -
