#!/usr/bin/env bash
# Each command takes a model, as a .tflite or as a C array, with the options of pack.
# shellcheck source=test/cli/cache_common.sh
source "${srcdir:?}/test/cli/cache_common.sh"

# The plugin holds the best path alone, and is the one that pack makes for that path.
expect_packs qplug run row.tflite in.bin --json
expect_report .outputs '[[1,2,3,4]]'
expect_cached qplug pack --cached row.tflite -o cached.so
best=$(qplug bench "$builddir/plugin/models/fashion_small.so" --seconds 0 --json | jq -r .isa)
c_array row.tflite >row.cc
qplug pack row.cc --isa "$best" -o row.so
expect_same row.so cached.so

# Contents decide what a file is.
cp row.tflite row.bytes
cp row.cc row.txt
cp row.so plugin.tflite
for file in row.bytes row.cc row.txt plugin.tflite; do
	expect_cached qplug run "$file" in.bin -o out.bin
	expect_same out.bin <(head -c 4 in.bin)
done
head -c 100 row.tflite >cut.tflite
expect_error 'cut.tflite: .*damaged' qplug run cut.tflite in.bin
head -n 5 row.cc >cut.cc
expect_error 'cut.cc: the file is cut short' qplug run cut.cc in.bin
expect_error 'also an input' qplug run row.tflite in.bin --save-input "$(ln row.tflite same.bin && echo same.bin)"

expect_cached qplug bench row.tflite --seconds 0 --json
expect_report '[.name, .isa]' "[\"row\",\"$best\"]"
expect_cached qplug call row.tflite infer --in in.bin --out 4:called.bin --out 4096:/dev/null
expect_same called.bin out.bin
expect_status 0 qplug verify row.so row.cc
expect_cached qplug verify row.cc
expect_match "^$best .*64 samples equal" stdout
expect_equal "$(qplug inspect row.cc --json)" "$(qplug inspect row.tflite --json)"
expect_cached qplug ab row.so row.cc in.bin
expect_match 'identical outputs' stdout
expect_packs qplug run row.tflite in.bin --dump stages
expect_match 'SLICE' <(ls stages)
expect_packs qplug pack --cached --name piped -o /dev/stdout <(cat row.cc)
cp stdout piped.so
expect_cached qplug pack --cached --name piped -o again.so /dev/stdin <row.tflite
expect_same piped.so again.so

# A look at what an input is must not cut off the writer of a named pipe.
mkfifo pipe.bin
cat in.bin >pipe.bin &
wait_for grep -qs 'wait_for_partner\|fifo_open\|pipe_wait' "/proc/$!/wchan"
expect_status 0 timeout 60 qplug diff row.tflite pipe.bin --against stages

# Options go to every model, and are never dropped in silence.
printf 'a\nb\nc\nd\n' >labels.txt
options=(--labels labels.txt --output tags --isa portable)
expect_packs qplug run row.tflite in.bin "${options[@]}" --output out.bin --json
expect_report '.top[0].label' '"d"'
expect_cached qplug pack --cached row.tflite "${options[@]:0:4}" --isa=portable -o tags.so
expect_cached qplug ab row.tflite row.cc in.bin "${options[@]}"
expect_cached qplug ab tags.so row.cc in.bin "${options[@]}"
expect_match 'tags.so: is already packed, so --labels' stderr
for command in 'run row.so in.bin' 'ab row.so row.so in.bin' 'bench row.so' 'call row.so 0'; do
	# shellcheck disable=SC2086
	expect_usage '--bgr is for a model' qplug $command --bgr
done
for command in 'run in.bin row.tflite' 'run . row.so' 'ab row.so in.bin row.cc' 'diff in.bin row.cc row.cc'; do
	# shellcheck disable=SC2086
	expect_usage "is no model or plugin; put 'row" qplug $command
done
expect_usage 'labels is given twice.*pack them first.*NAME=' \
	qplug ab row.tflite row.cc in.bin --labels labels.txt --labels others.txt
expect_usage 'sound is given twice' qplug ab row.tflite row.cc in.bin --sound a.json --sound b.json
expect_usage 'go together' qplug run row.tflite in.bin --mean 1

# While a new version is packed, the old one answers. A half-written one is refused.
qplug pack --cached row.tflite --name live --cc ./slow-cc -o 1.so 2>/dev/null
corner square.tflite 2 2
cp row.tflite live.tflite
start run live.tflite - --watch --any-outputs --name live --cc ./slow-cc
ask 1.so
await 'refused.*live.tflite: .*damaged' put cut.tflite live.tflite
ask 1.so
touch hold
await 'packing for this CPU' put square.tflite live.tflite
wait_for test -e held
ask 1.so
await swapped rm hold
expect_cached qplug pack --cached square.tflite --name live --cc ./slow-cc -o 2.so
ask 2.so
await swapped put row.cc live.tflite
ask 1.so
corner column.tflite 3 1
touch refuse
await "refused.*slow-cc' failed" put column.tflite live.tflite
ask 1.so

# The end of the stream does not wait for a pack.
rm refuse held
touch hold live.tflite
wait_for test -e held
stop
expect_match "samples answered: $sent," log
expect_equal "$(grep -c refused log)" 2
