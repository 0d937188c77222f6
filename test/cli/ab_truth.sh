#!/usr/bin/env bash
# True classes, as they are published.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PICTURES

variant 0 none "{'labels': null, 'outputs': [{'name': 'y', 'type': 'int8', 'shape': [4], 'scale': 1,
	'zero_point': 0, 'labels': ['tench, Tinca tinca', 'caf\\u00e9', 'sea lion', ''],
	'label_ids': ['n01440764', 'n02935658', 'n02077923', '']}]}" >m.so
picture in/1.pgm 0 140
picture in/2.pgm 1 140
picture in/sub/3.pgm 2 140

# reads FORMAT: printf makes a table of it, in which each of the three has its true class.
reads() {
	# shellcheck disable=SC2059
	printf "$1" >truth.csv
	expect_status 0 qplug ab m.so m.so in --truth truth.csv --json
	expect_report '[.labelled, .a_correct]' '[3,3]'
	expect_equal "$(cat stderr)" ''
}

refuses() {
	# shellcheck disable=SC2059
	printf "$2" >truth.csv
	expect_error "$1" qplug ab m.so m.so in --truth truth.csv
}

reads '1.pgm,tench\n2.pgm,café\n3.pgm,Sea_Lion'
reads '\xef\xbb\xbffile,label\r\n1.pgm,"tench, Tinca tinca"\r\n2.pgm,1\r\nsub\\3.pgm,n02077923\r\n'
reads 'Test set, May;\n;\nDatei;Klasse\n./in/1.pgm;tench, Tinca tinca\n2.pgm;caf\xe9\n3.pgm;2,0\nTotal;3 files\n'
reads 'sep=|\rlabel|path\r0|1.pgm\r1|2.pgm\r2|3.pgm\r'
reads '1.pgm 0\n2.pgm 1\nsub/3.pgm 2\n'
reads ',id,label,predicted\n0,3,2.0,0\n1,2,1.0,0\n2,1,0.0,0\n'
reads '1.pgm,0.000000000000000000e+00\n2.pgm,1.0E0\n3.pgm,sea\xc2\xa0lion\n'
reads '3\tsea lion\n1\ttench\n2\tcafé\n'
printf 'file\tclass\n1.pgm\t0\n2.pgm\tcafé\n3.pgm\t2\n' | iconv -f UTF-8 -t UTF-16 >wide.csv
expect_status 0 qplug ab m.so m.so in --truth wide.csv --json
expect_report .a_correct 3

refuses "truth.csv:2: 'sea loin' matches no label \(nearest: 'sea lion'" '1.pgm,tench\n3.pgm,sea loin\n'
refuses 'lines 1 and 3 give .* different classes' '1.pgm,0\n2.pgm,1\n1.pgm,2\n'
refuses 'columns 2 and 3 both name classes' '1.pgm,0,1\n2.pgm,1,1\n'
refuses 'quote that opens after line 1 is never closed' '1.pgm,0\n"2.pgm,1\n3.pgm,2\n'
refuses "a file's name and its class" 'tench\ncafé\n'
refuses 'the file is empty' ''
refuses 'save the sheet as CSV' 'PK\3\4'
expect_error 'is a folder' qplug ab m.so m.so in --truth in
expect_usage 'does not go with' qplug ab m.so m.so in --truth truth.csv --no-labels

# What is left over on either side is told.
printf '1.pgm,0\n2.pgm,\nother/3.pgm,2\n' >truth.csv
expect_status 0 qplug ab m.so m.so in --truth truth.csv --json
expect_report .labelled 1
expect_match 'gives no class for 2 of the samples, such as in/2.pgm' stderr
expect_match "no sample was found for 1 of its rows, such as 'other/3.pgm'" stderr
expect_status 1 qplug ab m.so m.so in/sub --truth truth.csv
expect_match 'names none of the inputs' stderr
expect_error 'also an input' qplug ab m.so m.so in --truth truth.csv --html truth.csv
cp in/1.pgm in/sub
expect_error "'1.pgm' could be in/1.pgm or in/sub/1.pgm" qplug ab m.so m.so in --truth truth.csv

# Samples within one file.
head -c 24 /dev/zero >two.bin
printf 'two.bin[0],tench\ntwo.bin[1],sea lion\n' >truth.csv
expect_status 0 qplug ab m.so m.so two.bin --truth truth.csv --json
expect_report '[.labelled, .a_correct]' '[2,1]'

# Folders named by a synonym or an ID.
picture named/Tinca_tinca/x.pgm 0 140
picture named/n02935658/x.pgm 1 140
picture named/3/x.pgm 3 140
expect_status 0 qplug ab m.so m.so named --json
expect_report '[.labelled, .a_correct, .classes[3].label]' '[3,3,null]'

# All names that match nothing are listed at once.
picture named/sealoin/x.pgm 0 140
picture named/tensh/x.pgm 0 140
printf '1.pgm,sealoin\n2.pgm,tensh\n3.pgm,tensh\n' >truth.csv
for arguments in named 'named/*' 'in --truth truth.csv'; do
	# shellcheck disable=SC2086
	expect_status 1 qplug ab m.so m.so $arguments
	expect_match "'sealoin' matches no label \(nearest: 'sea lion'" stderr
	expect_match "'tensh' matches no label \(nearest: 'tench, Tinca tinca'" stderr
	expect_match '2 names match no' stderr
done
