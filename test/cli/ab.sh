#!/usr/bin/env bash
# qplug ab on recorded data.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PICTURES

variant 0 >good.so
variant 100 >poor.so
classes=(a b c d)
for column in 0 1 2 3; do
	for level in 130 140 150 200 210; do
		picture "data/${classes[column]}/$level.pgm" "$column" "$level"
	done
done
counts='[.samples, .disagreements, .a_correct, .b_correct, .only_a, .only_b, .verdict]'

# The report, and each disagreement before it.
expect_status 0 qplug ab good.so poor.so data --json
expect_report "$counts" '[20,8,20,12,8,0,"a"]'
expect_report '.p_value * 128 * 1e9 | round' 1000000000
expect_report '.classes[0] | [.label, .samples, .a_recall * 5, .b_recall * 5, (.b_precision * 9e9 | round)]' '["a",5,5,3,3000000000]'
expect_report '.latency_ratio | 0 < .low and .low <= .value and .value <= .high' true
expect_equal "$(wc -l <stdout)" 9
expect_equal "$(head -n 1 stdout | jq -c '[.input, .truth.label, .a.label, .b.label]')" \
	'["data/a/200.pgm","a","a","b"]'
expect_status 0 qplug ab good.so poor.so data
expect_match 'Accuracy of B +60.0% \(36.1% to 80.9%\), 12 right' stdout
expect_match 'data/c/210.pgm +A: c +B: a' stdout
expect_match 'B less A +-40.0 points \(-61.3 to -17.4\)' stdout
expect_match '^A is more accurate' stdout

# The gate fails only when B is significantly worse.
expect_status 3 qplug ab good.so poor.so data --gate
expect_status 0 qplug ab poor.so good.so data --gate --json
expect_report .verdict '"b"'
expect_status 0 qplug ab good.so poor.so data/a data/b/ --gate --json
expect_report "$counts" '[10,4,10,6,4,0,"undecided"]'
expect_status 0 qplug ab good.so good.so data/*/*.pgm --gate --json
expect_report "$counts + [.p_value]" '[20,0,20,20,0,0,"undecided",1]'

# It fails too when the classes are evidently shifted, or when neither model beats chance.
variant 0 none "{'labels': ['background', 'a', 'b', 'c']}" >background.so
mkdir shifted
cp -r data/b shifted/0
cp -r data/c shifted/1
cp -r data/d shifted/2
expect_status 3 qplug ab background.so background.so shifted --gate --json
expect_report '[.a_shift, .b_shift, .verdict]' '[1,1,"undecided"]'
expect_match 'on 100.0% of the samples it answers the class 1 place after' stderr
expect_match 'gate fails: the classes of both models look shifted' stderr
variant 0 none "{'labels': ['d', 'c', 'b', 'a']}" >backwards.so
expect_status 3 qplug ab backwards.so backwards.so data --gate
expect_match 'gate fails: neither model beats chance' stderr

# Classes are matched by label, and a wrong order is pointed out.
variant 0 none "{'labels': ['B', 'A', 'D', 'C']}" >shuffled.so
expect_status 0 qplug ab good.so shuffled.so data --json
expect_report '[.disagreements, .b_correct, .a_at_chance, .b_at_chance]' '[20,0,false,true]'
expect_match "B's accuracy cannot be told from chance" stderr

# Folders: by index, nested, and misnamed.
picture more/test/2/x.pgm 2 140
picture more/D/2024/x.pgm 3 200
picture more/loose.pgm 0 140
expect_status 0 qplug ab good.so poor.so more --json
expect_report '[.samples, .labelled, .a_correct, .b_correct]' '[3,2,2,1]'
expect_error 'number their classes differently' qplug ab good.so shuffled.so more
picture typo/a/x.pgm 0 140
picture typo/bb/x.pgm 1 140
expect_error "typo/bb: 'bb' matches no label" qplug ab good.so poor.so typo --html never.html
expect_error "typo/bb: 'bb' matches no label" qplug ab good.so poor.so typo/*
picture twice/a/b/x.pgm 0 140
expect_error 'names two classes' qplug ab good.so poor.so twice
expect_equal "$(find . -name never.html -o -name '.qplug-*')" ''

# Without labels.
expect_status 0 qplug ab good.so poor.so typo data --no-labels --json
expect_report '[.samples, .disagreements, has("verdict"), .largest_differences[0].difference]' \
	'[22,8,false,39]'
head -c 36 /dev/zero >zeros.bin
expect_status 0 qplug ab good.so poor.so zeros.bin
expect_match '^ +25 +zeros.bin\[2\]' stdout
expect_error 'gate needs true classes' qplug ab good.so poor.so zeros.bin --gate

# Versions may take other sizes and types, but not from the same raw bytes.
variant 0 none "{'inputs': [{'name': 'x', 'type': 'uint8', 'shape': [1, 4, 3, 1], 'scale': 1.0,
	'zero_point': 0}], 'picture': {'width': 3, 'height': 4, 'channels': 1, 'layout': 'hwc',
	'resize': 'squash'}}" >tall.so
expect_status 0 qplug ab good.so tall.so data --json
expect_report .b_correct "$(qplug run tall.so data --json |
	jq -s 'map(select(.top[0].label == .input[5:6])) | length')"
expect_status 1 qplug ab good.so tall.so zeros.bin
expect_match 'read raw values differently' stderr

# A bad picture is dropped from both sides, and counted.
echo 'P2 4 3 255 1 2' >data/b/cut.pgm
expect_error data/b/cut.pgm qplug ab good.so poor.so data --json
expect_report "$counts + [.dropped]" '[20,8,20,12,8,0,"a",1]'
expect_status 3 qplug ab good.so poor.so data --gate
expect_match '1 bad input dropped' stdout
rm data/b/cut.pgm

# The page is self-contained, and users' text stays text.
variant 100 none "{'labels': ['a', 'b', 'c', '<script>\\u001b&']}" >'<i>.so'
picture $'data/a/"><script>\xff\n.pgm' 0 220
expect_status 0 qplug ab good.so '<i>.so' data --html page.html
expect_no_match $'\x1b|\xff' stdout
expect_no_match $'<script|<i>|\x1b|\xff|://|href|url\\(' page.html
expect_match '&#34;&#62;&#60;script&#62;\\xff\\x0a.pgm' page.html
expect_equal "$(grep -c '<svg' page.html) $(grep -c "<img .*base64,iVBORw0KGgo" page.html)" '2 12'

# The page leads with B's losses, however many larger gains there are.
for level in {160..229}; do
	picture "many/b/$level.pgm" 1 "$level"
done
picture many/a/lost.pgm 1 160
expect_status 0 qplug ab poor.so good.so many --html page.html --json
expect_report '[.only_a, .only_b, .a_bytes, .b_scratch_bytes]' "[1,70,$(wc -c <poor.so),4]"
expect_report '.confusions[0] | [.truth.label, .answer.label, .a_count, .b_count]' '["b","a",70,0]'
expect_match lost.pgm <(grep -m 1 '<figure>' page.html)
expect_match '^<tr><td><bdi>a<.*>-1<' <(grep -m 1 '^<tr><td>' page.html)
expect_match 'Commonest confusions' page.html
expect_match 'scratch 4 bytes' page.html
expect_error 'also an input' qplug ab good.so poor.so data --html poor.so

mkdir empty
expect_error empty qplug ab good.so poor.so empty
expect_error missing.so qplug ab good.so missing.so data
expect_usage 'missing' qplug ab good.so poor.so
expect_usage 'from 0 to 100' qplug ab good.so poor.so - --split 101
expect_usage 'serve a stream' qplug ab good.so poor.so data --watch
expect_usage 'recorded data' qplug ab good.so poor.so - --watch --gate
