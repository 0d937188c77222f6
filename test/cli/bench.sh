# shellcheck shell=bash source=test/cli/common.sh
# `qplug bench`: that its figures agree with each other and with the manifest, whatever the times.
. "${srcdir:?}/test/cli/common.sh"

fused=$builddir/plugin/models/fashion_small.so
staged=$builddir/plugin/models/fashion_staged.so
need_plugin "$fused"

# expect_true FILTER: holds for bench.json, with the plugin's description as $plugin.
expect_true() {
	jq -e --slurpfile plugin plugin.json "$1" bench.json >/dev/null || fail "not $1: $(cat bench.json)"
}

qplug inspect "$fused" --json >plugin.json
qplug bench "$fused" --seconds 0.05 --layers --json --isa portable --threads 2 >bench.json
expect_true '.isa == "portable" and .threads == 2 and .runs >= 5'
expect_true '0 < .p50_us and .p50_us <= .p99_us'
# shellcheck disable=SC2016
expect_true '[.layers[] | [.export, .macs]] == [$plugin[0].steps[] | [.export, .macs]]'
expect_true '.macs > 0 and .macs == ([.layers[].macs] | add)'
expect_true '([.layers[].share] | add) - 1 | fabs < 0.001'
expect_true '.layers | max_by(.macs) | .gmacs_per_second * .p50_us * 1000 / .macs - 1 | fabs < 0.001'

qplug inspect "$staged" --json >plugin.json
qplug bench "$staged" --seconds 0 --layers --json >bench.json
# shellcheck disable=SC2016
expect_true '[.layers[].export] == [$plugin[0].stages[].export]'

qplug bench "$fused" --seconds 0 >text
expect_match '^fashion_small on [a-z0-9]+, 1 thread: p50 [0-9.]+ us, p99 [0-9.]+ us, .*\(5 runs\)$' text
qplug bench "$fused" --seconds 0 --layers >text
expect_match '^export +us +share +MACs +GMAC/s +result +operators$' text
expect_match '% .*CONV_2D' text

expect_error 'missing.so' qplug bench missing.so
expect_error 'sse9' qplug bench "$fused" --isa sse9
expect_error 'fashion.labels: not a plugin' qplug bench "$srcdir/plugin/models/fashion.labels"
expect_usage '--threads' qplug bench "$fused" --threads 0
expect_usage 'missing' qplug bench
