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
for plugin in "$srcdir"/test/released/0.1.0/*.so; do
	mapfile -t pictures < <(jq -r .input "${plugin%.so}.jsonl")
	jq -c "$results" "${plugin%.so}.jsonl" >expected
	qplug run "$plugin" "${pictures[@]}" --json --draft | jq -c "$results" | diff expected -
	qplug run "$plugin" "${pictures[@]}" --json --draft --isa portable | jq -c "$results" | diff expected -
	qplug verify "$plugin"
done

qplug run "$srcdir/test/released/0.1.0/staged.so" bag.png --dump stages
(cd stages && sha256sum -- *) | diff "$srcdir/test/released/0.1.0/stages.sha256" -

# expect_stored RELEASE/NAME INPUT: every key of the stored lines still has its value.
expect_stored() {
	local stored=$srcdir/test/released/$1
	qplug verify "$stored.so"
	qplug run "$stored.so" "$2" --json >found
	jq -ne --slurpfile old "$stored.jsonl" --slurpfile new found \
		'$new == [[$new, $old] | transpose[] | .[0] + .[1]]'
}

echo P2 32 32 255 >noise.pgm
for i in {0..1023}; do echo $((i * i % 251)); done >>noise.pgm
for plugin in 0.2.0/boxes 0.3.0/{staged,float,int16}; do
	expect_stored "$plugin" noise.pgm
done
{ head -c 4000 /dev/zero && seq 1000 1799; } >burst.pcm
expect_stored 0.2.0/wake burst.pcm
