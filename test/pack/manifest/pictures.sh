#!/usr/bin/env bash
# What pack's options store reaches the picture that the model is given.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PACK
need_program jq
model=$srcdir/plugin/models/fashion_small.tflite

qplug pack "$model" --isa portable --pad 114 --output values -o padded.so
expect_equal "$(qplug inspect padded.so --json | jq -c '[.format, .outputs[0].kind]')" '[2,"values"]'
head -c 200 /dev/zero | qplug run padded.so - --pixels 20x10:gray --save-input seen.bin
expect_equal "$(od -An -td1 -N1 seen.bin | xargs) $(od -An -td1 -j400 -N1 seen.bin | xargs)" '-14 -128'

expect_usage 'does not go with --resize crop' qplug pack "$model" --pad 1 --resize crop -o no.so
expect_usage "not 'clases'" qplug pack "$model" --output clases -o no.so
expect_error 'grey pictures; leave out --bgr' qplug pack "$model" --bgr -o no.so
