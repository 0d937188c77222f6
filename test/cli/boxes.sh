#!/usr/bin/env bash
# Detectors through pack, run and ab. A picture's first rows spell out a YOLOv8 head.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PACK
need_feature PICTURES

# scene PATH X Y WIDTH HEIGHT CAT DOG: one candidate, in 256ths.
scene() {
	local path=$1 row
	shift
	mkdir -p "${path%/*}"
	{
		echo P2 32 32 255
		for row in {1..32}; do
			echo "${!row:-0}" 0{,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,}
		done
	} >"$path"
}

"$builddir/test/cli/write_corner" head.tflite 32 32 6 21
"$builddir/test/cli/write_corner" other.tflite 32 32 6 20
printf 'background\ncat\ndog\n' >pets.txt
printf 'item {\n  id: 2\n  name: "cat"\n}\nitem { name: "/m/1" id: 1 display_name: "dog" }\n' >swapped.pbtxt
qplug pack head.tflite --isa portable --labels pets.txt -o a.so
qplug pack head.tflite --isa portable --labels swapped.pbtxt -o b.so
qplug pack other.tflite --isa portable -o other.so
expect_status 0 qplug inspect a.so --json
expect_report '[.outputs[0].kind, .outputs[0].labels, .picture.pad]' '["boxes",["cat","dog"],114]'
expect_status 0 qplug inspect other.so --json
expect_report '.outputs[0].kind' '"values"'
expect_error 'cannot be boxes' qplug pack other.tflite --output boxes -o wrong.so

for i in {1..8}; do
	scene "set/$i.pgm" 128 64 64 32 $((200 + i)) 0
	mkdir -p labels && echo '0 0.5 0.25 0.25 0.125' >"labels/$i.txt"
done
expect_status 0 qplug run a.so set/1.pgm --json
expect_report '[.top, .boxes]' '[null,[{"index":0,"label":"cat","score":0.78515625,"box":[12,6,8,4]}]]'
expect_status 0 qplug run a.so set/1.pgm set/8.pgm --threshold 0.8
expect_equal "$(<stdout)" $'set/1.pgm: no boxes\nset/8.pgm: cat 0.81 at 12,6 8x4'

# A plugin that crops, as those of 0.1.0 do, sees the middle of a wide picture.
qplug pack head.tflite --isa portable --resize crop -o crop.so
margin=$(printf '0 %.0s' {1..32})
sed -e '1s/32/96/' -e "1!s/.*/$margin & $margin/" set/1.pgm >wide.pgm
expect_status 0 qplug run crop.so wide.pgm --json
expect_report '[.boxes[].box]' '[[44,6,8,4]]'

scene more/1.pgm 128 128 64 64 0 99
expect_status 0 qplug run a.so set/1.pgm more --draw drawn
expect_equal "$(echo drawn/*)" 'drawn/1-2.png drawn/1.png'
expect_error 'lies in the input' qplug run a.so set --draw set/drawn
cp drawn/1.png own.png
cp set/2.pgm drawn/1.pgm
expect_status 0 qplug run a.so drawn/1.pgm drawn/1.png --draw drawn --threshold 1
expect_same drawn/1.png own.png
expect_equal "$(echo drawn/*.png)" 'drawn/1-2.png drawn/1-3.png drawn/1-4.png drawn/1.png'
expect_error 'no boxes to draw' qplug run other.so set --draw drawn

expect_status 0 qplug ab a.so b.so set/1.pgm --json
expect_equal "$(head -n 1 stdout | jq -c '[.only_a[].label, .only_b[].label]')" '["cat","dog"]'
expect_error 'number their classes differently.*classes.txt' qplug ab a.so b.so set --truth labels
printf 'cat\r\ndog\r\n' >labels/classes.txt
expect_status 3 qplug ab a.so b.so set --truth labels --gate --json --html report.html
expect_report '[.a_map.value, .b_map.value, .verdict]' '[1,0,"a"]'
expect_match 'Precision against recall' report.html
expect_match "class='stray'.*dog 0.8" report.html
expect_status 0 qplug ab a.so b.so set/[1-5].pgm --truth labels --gate --json
expect_report .verdict '"undecided"'

# The data set numbers its classes otherwise than A does.
mkdir -p data/valid/labels
sed 's/^0/1/' labels/1.txt >data/valid/labels/1.txt
for names in "['dog', cat] # pets" $'\n- dog\n- "cat"' $'\r\n  1: cat\r\n  0: dog'; do
	printf 'path: .\nmore: {names: [x]}\nnames: %s\nnc: 2\n' "$names" >data/data.yaml
	expect_status 0 qplug ab a.so a.so set/1.pgm --truth data/valid/labels --json
	expect_report .a_ap50.value 1
done
cp labels/classes.txt data/valid/labels
expect_error 'names the classes otherwise than' qplug ab a.so b.so set --truth data/valid/labels
rm data/valid/labels/classes.txt
mkdir data/valid/images && cp set/1.pgm data/valid/images
mv data/data.yaml data/pets.yaml
expect_status 0 qplug ab a.so b.so data/valid/images --truth data/pets.yaml --json
expect_report '[.a_ap50.value, .b_ap50.value]' '[1,0]'
echo 'names: [dag, kat]' >data/pets.yaml
expect_status 1 qplug ab a.so b.so data/valid/images --truth data/pets.yaml
expect_match '2 names match no' stderr
for text in 'names: [dog, cat' 'nc: 2' 'names: {0: dog, 0: cat}' 'names: [[dog]]'; do
	echo "$text" >data/pets.yaml
	expect_error 'expected YAML with' qplug ab a.so b.so set --truth data/pets.yaml
done

echo '0 16 8 8 4' >labels/3.txt
expect_error 'labels/3.txt:1: expected a class number' qplug ab a.so b.so set --truth labels

# coco WIDTH HEIGHT NAME: the picture was annotated at that size.
coco() {
	echo "{\"images\": [{\"id\": 7, \"file_name\": \"1.pgm\", \"width\": $1, \"height\": $2}],
		\"categories\": [{\"id\": 17, \"name\": \"$3\"}, {\"id\": 1, \"name\": \"unused\"}],
		\"annotations\": [{\"image_id\": 7, \"category_id\": 17, \"bbox\": [24, 12, 16, 8]}]}" >coco.json
}
coco 64 64 Cat
expect_status 0 qplug ab a.so b.so set --truth coco.json --json
expect_report '[.labelled, .a_ap50.value, .b_ap50.value]' '[1,1,0]'
coco 64 48 cat
expect_error 'is 64x48, but upright it is 32x32' qplug ab a.so b.so set --truth coco.json
coco 64 64 cow
expect_error "'cow' matches no label" qplug ab a.so b.so set --truth coco.json
expect_error 'not both detectors' qplug ab other.so other.so set --truth coco.json
