#!/usr/bin/env bash
# What run, inspect and ab make of each kind of output.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PICTURES

# with_output ADDEND KEYS
with_output() {
	variant "$1" none "{'labels': null, 'outputs': [{'name': 'y', 'zero_point': 0, $2}]}"
}
vector="'type': 'int8', 'shape': [1, 4], 'scale': 0.015625"

picture data/0/x.pgm 0 144
picture data/1/x.pgm 1 176
picture ./flat.pgm 0 128

# A plain vector is values, until true classes are given.
with_output 0 "$vector" >a.so
with_output 32 "$vector" >b.so
expect_equal "$(qplug run a.so data/1/x.pgm)" 'data/1/x.pgm: 0 0.75 0 0'
expect_equal "$(qplug run a.so flat.pgm --json | jq 'has("top")')" false
expect_equal "$(qplug inspect a.so --json | jq -r '.outputs[0].kind')" values
expect_status 0 qplug ab a.so b.so data --no-labels
expect_match '^Compared as values: .* half a quantization step' stdout
expect_match '^RMS error 0.5,' stdout
expect_match ' 2 disagreements' stdout
expect_status 0 qplug ab a.so b.so data --json
expect_report '[.rule, .disagreements, .b_correct]' '["classes",0,2]'
picture places/north/x.pgm 0 144
expect_status 0 qplug ab a.so b.so places --json
expect_report '[.rule, .disagreements]' '["values",1]'
expect_match 'the folders give no true classes' stderr
expect_error "'north' is not a class index" qplug ab a.so b.so places data

# Ties.
variant 0 >classes.so
expect_equal "$(qplug run classes.so flat.pgm)" 'flat.pgm: a -0.50 (tie), b -0.50 (tie), c -0.50 (tie)'
expect_equal "$(qplug run classes.so flat.pgm data/1 --json | jq -c '[.top[].tied]')" \
	$'[true,true,true,true]\n[null,null,null,null]'
expect_equal "$(qplug run classes.so data/1 --threshold 0)" 'data/1/x.pgm: b 11.50'
expect_status 0 qplug ab classes.so classes.so flat.pgm data/1/x.pgm --no-labels
expect_match "^A's best score is a tie on 1 sample, B's on 1" stdout

# Tags.
tags="$vector, 'activation': 'logistic', 'labels': ['sun', 'sea', 'sand', 'sky']"
with_output 0 "$tags" >a.so
with_output 20 "$tags" >b.so
expect_match 'kind of output 0 +tags' <(qplug inspect a.so)
expect_equal "$(qplug run a.so data)" $'data/0/x.pgm: none (best: sun 0.25)\ndata/1/x.pgm: sea 0.75'
expect_equal "$(qplug run b.so data/0 --threshold 0.3)" \
	'data/0/x.pgm: sun 0.56, sea 0.31, sand 0.31, sky 0.31'
expect_equal "$(qplug run a.so data/1 --json | jq -c '[.top[].passed]')" '[true,null,null,null]'
expect_equal "$(qplug run a.so data/0 --json --threshold 0.5 | jq -c .top)" '[]'
expect_status 0 qplug ab a.so b.so data --no-labels
expect_match 'data/0/x.pgm  A: no tag  B: sun$' stdout
expect_status 0 qplug ab a.so b.so data --no-labels --threshold 0.6 --json
expect_report '[.rule, .threshold, .disagreements]' '["tags",0.6,0]'
expect_usage 'takes a number' qplug run a.so data --threshold high

# One sigmoid. The float is 0.75 when the last two columns add up to 64 and 63.
sigmoid="'type': 'float32', 'shape': [1, 1], 'scale': 0, 'activation': 'logistic'"
with_output 0 "$sigmoid, 'labels': ['red', 'blue']" >named.so
with_output 0 "$sigmoid" >unnamed.so
mkdir -p colours/blue colours/red
echo 'P2 4 3 255 128 128 192 191 128 128 128 128 128 128 128 128' >colours/blue/x.pgm
cp flat.pgm colours/red
expect_equal "$(qplug run named.so colours/blue)" 'colours/blue/x.pgm: blue 0.75, red 0.25'
expect_equal "$(qplug run named.so colours/blue --threshold 0.8)" 'colours/blue/x.pgm: red 0.25'
expect_status 0 qplug ab named.so unnamed.so colours --json --gate
expect_report '[.rule, .a_correct, .b_correct]' '["classes",2,2]'
mv colours/red colours/0
mv colours/blue colours/1
expect_status 0 qplug ab unnamed.so unnamed.so colours --json --threshold 0.8
expect_report '[.rule, .a_correct]' '["classes",1]'
