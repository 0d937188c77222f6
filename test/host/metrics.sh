#!/usr/bin/env bash
# --metrics: the file is there from the start, follows swaps, and never costs an answer.
# shellcheck source=test/cli/live_common.sh
source "${srcdir:?}/test/cli/live_common.sh"
file=folder/live.prom

# value SERIES: as in answers_total or 'answers_total,arm="a"'.
value() {
	local name=${1%%,*}
	grep -F "qplug_$name{service=\"live\"${1#"$name"}} " $file | cut -d ' ' -f 2
}

has_value() {
	[[ $(value "$1") == "$2" ]]
}

a=,arm=\"a\" b=,arm=\"b\"
mkdir folder
variant 1 >1.so
variant 100 >100.so
variant 5 poison >poison.so
variant 2 none "{'name': 'say \\\"hi\\\"\\\\\\n'}" >named.so

cp 1.so a.so
cp 100.so b.so
umask 077
start ab a.so b.so - --watch --metrics $file
wait_for test -e $file
expect_equal "$(stat -c %a $file) $(value running) $(value "answers_total$a")" '644 1 0'
ask 1.so '\0\100\0\0\0\0\0\0\0\0\0\0'
ask 1.so
# Nothing but time makes it write now.
wait_for has_value comparisons_total 2
expect_equal "$(value "answers_total$a") $(value "answers_total$b") $(value disagreements_total)" '2 0 1'

put named.so a.so
wait_for has_value "swaps_total$a" 1
grep -qF "model=\"say \\\"hi\\\"\\\\\\n\",sha256=\"$(id_of named.so)" $file
echo damaged >bad.so
put bad.so b.so
wait_for has_value "refusals_total$b" 1
await swapped put poison.so b.so
ask named.so '\177\177\0\0\0\0\0\0\0\0\0\0'
wait_for has_value withdrawals_total 1
expect_no_match 'model_info.*arm="b"' $file

mv folder away
await 'cannot write.*answers go on' put 1.so a.so
ask 1.so
mv away folder
stop TERM
expect_match 'written again' log
expect_equal "$(value running) $(value "answers_total$a") $(value "swaps_total$a")" '0 4 2'
for series in _count$a "_bucket$a,le=\"+Inf\"" _count$b; do
	value "run_duration_seconds$series"
done >counts
expect_equal "$(xargs <counts)" '4 4 2'
grep "_bucket.*$a" $file | cut -d ' ' -f 2 | sort -nc
expect_equal "$(ls -A folder)" live.prom

# A batch counts as its samples.
head -c 1200 /dev/zero >many.bin
expect_status 1 qplug run 1.so many.bin missing.bin --metrics $file
expect_equal "$(value "run_duration_seconds_count$a") $(value bad_inputs_total)" '100 1'
expect_no_match 'arm="b"|disagreements' $file
expect_equal "$(grep -c '^# TYPE' $file)" "$(grep -c '^# HELP' $file)"

# Without room the last whole file stays. The plugin is mapped before the limit is set.
need_program prlimit
start run 1.so - --watch --metrics $file
ask 1.so
cp $file before
prlimit --pid "$host" --fsize=1000
ask 1.so
stop
expect_match 'cannot write: File too large; answers go on' log
expect_same $file before
expect_equal "$(ls -A folder)" live.prom

expect_error 'nowhere/m.prom: cannot write' qplug run 1.so many.bin --metrics nowhere/m.prom
expect_usage 'takes a .prom file' qplug run 1.so many.bin --metrics many.bin
expect_usage 'needs --watch' qplug ab 1.so 1.so many.bin --metrics $file
