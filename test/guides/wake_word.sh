#!/usr/bin/env bash
# shellcheck source=test/guides/common.sh
source "${srcdir:?}/test/guides/common.sh"

# One model's front end must not be given to the other in silence.
expect_usage 'sound is given twice' qplug ab a.tflite b.tflite clips --sound a.json --sound b.json

follow wake-word
