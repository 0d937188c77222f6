#!/usr/bin/env bash
# Pictures and folders as people have them.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"
need_feature PICTURES
pictures=$srcdir/plugin/models/pictures
cp "$pictures/bag.png" "$pictures/sandal.png" "$pictures/cat.jpg" .

expect_status 0 qplug run model.so sandal.png bag.png --json
expect_equal "$(field '.top[0].label')" Sandal,Bag

# Every form of a picture gives the same input, grey or not.
for family in "$srcdir"/test/media/pictures/*/; do
	if ! qplug run model.so "$family" --save-input inputs.bin -o /dev/null 2>stderr; then
		expect_match 'libheif has no decoder' stderr
		skip_part "$(head -n 1 stderr)"
		continue
	fi
	expect_equal "$(od -An -v -tx1 -w784 inputs.bin | uniq -c | awk '{ print $1 }')" \
		"$(find "$family" -type f | wc -l)"
done

# What is saved for inspection is what the model was given.
qplug run model.so cat.jpg --save-input seen.png -o from_photograph.bin
qplug run model.so seen.png -o from_saved.bin
expect_same from_saved.bin from_photograph.bin
expect_error 'holds one sample' qplug run model.so cat.jpg bag.png --save-input two.png
[[ ! -e two.png ]]

# No picture passes for raw samples, even if it is as long as some.
for file in cat.jpg "$srcdir"/test/media/pictures/*/*; do
	expect_error 'this is [A-Za-z]+ data, expected raw samples' qplug run model.so - \
		< <(cat "$file" <(samples 1) | head -c 784)
done
printf '\0\0\0\x0cJXL \r\n\x87\n' >other.jpg
expect_error 'JPEG XL pictures are not supported' qplug run model.so other.jpg
echo text >text.jpg
expect_error 'not a JPEG, PNG, .*GIF, TIFF, HEIC, AVIF, WAV, .*.npy' qplug run model.so text.jpg

# The libraries of rarer formats load only for a file that needs them.
for name in plain.png:0 lzw.tiff:1; do
	LD_DEBUG=files expect_status 0 qplug run model.so "$srcdir/test/media/pictures/colour/${name%:*}"
	expect_equal "$(grep -Ec 'calling init: .*lib(tiff|heif|gif)' stderr)" "${name#*:}"
done

# A JPEG is reduced only as a draft.
for option in '' --draft; do
	qplug run model.so "$pictures/astronaut.jpg" $option --save-input "given$option.bin" -o /dev/null
done
cmp -s given.bin given--draft.bin && fail '--draft changed nothing'

# Ten bits in sixteen: 400 is level 100 of 255.
{ echo 'P2 28 28 65535' && printf '0 400\n%.0s' {1..392}; } >deep.pgm
expect_error 'deep.pgm: the 16-bit picture would come out nearly flat.*--range' qplug run model.so deep.pgm
qplug run model.so deep.pgm --range 0,1020 --save-input ranged.bin -o /dev/null
expect_equal "$(od -An -v -td1 -w2 ranged.bin | uniq | xargs)" '-128 -28'
for range in 5 5,5 9,1 ,1 '-1,' 0,inf nan,1 0,1x; do
	expect_usage 'range takes LOW,HIGH' qplug run model.so deep.pgm --range=$range
done

# Order, strays and links.
mkdir -p 'tree/a folder/deep' tree/B tree/empty tree/.thumbnails outside/inner
for name in 'a folder/deep/1.png' 'a folder/no suffix' B/10.png B/9.png B/picture.bin \
	.thumbnails/1.png ../outside/inner/1.png ../beside.png; do
	cp bag.png "tree/$name"
done
samples 1 >tree/raw.bin
echo stray | tee tree/.DS_Store tree/B/._9.png tree/Thumbs.db >tree/README
mkfifo tree/pipe.bin
ln -s .. tree/B/up
ln -s ../.. tree/B/above
ln -s self tree/self
ln -s B tree/Alias
ln -s ../outside tree/linked
ln -s ../outside/inner tree/linked_again
ln -s ../tree outside/back
expect_status 0 qplug run model.so tree/ --json
expect_equal "$(cat stderr)" ''
expect_equal "$(field '.input[5:]')" \
	'B/10.png,B/9.png,B/picture.bin,a folder/deep/1.png,a folder/no suffix,linked/inner/1.png,raw.bin[0]'
expect_error 'tree/empty: the folder holds no pictures' qplug run model.so tree/empty

# Bad pictures are named, and each of the rest keeps its own result, on any number of threads.
mkdir many
tee many/{100..299}a.png <bag.png >/dev/null
tee many/{100..299}b.png <sandal.png >/dev/null
head -c 200 bag.png >many/150a.png
: >many/200b.png
ln -sf gone many/299b.png
for threads in 1 3; do
	expect_status 1 qplug run model.so many --json --threads $threads
	expect_match 'many/150a.png: the picture is cut short' stderr
	expect_match 'many/200b.png: the file is empty' stderr
	expect_match 'many/299b.png: No such file' stderr
	expect_match '3 bad inputs were left out, and 397 samples' stderr
	jq -es 'length == 397 and map(.input) == (map(.input) | unique) and
		all(.top[0].label == if .input | endswith("a.png") then "Bag" else "Sandal" end)' stdout
done

# Names are only text.
mkdir odd
# shellcheck disable=SC2016
cp bag.png odd/'"\*$(touch ran)<script>猫'$'\n\e[2J\xff.png'
head -c 200 bag.png >odd/$'\e[31m\n.png'
expect_error 'odd/\\x1b\[31m\\x0a.png: the picture is cut' qplug run model.so odd --json
# shellcheck disable=SC2016
expect_equal "$(jq -r .input stdout)" odd/'"\*$(touch ran)<script>猫'$'\n\e[2J''\xff.png'
expect_status 1 qplug run model.so odd
expect_match '<script>猫\\x0a\\x1b\[2J\\xff.png: Bag' stdout

# So are labels.
# shellcheck disable=SC2016
printf '%s\n' a b c d e f g h '"*/\$(x)'$'\e[2J猫' j >labels.txt
qplug pack "$srcdir/plugin/models/fashion_small.tflite" -o odd.so --labels labels.txt --isa portable
expect_status 0 qplug run odd.so bag.png --json
expect_equal "$(field '.top[0].label')" "$(sed -n 9p labels.txt)"
expect_status 0 qplug run odd.so bag.png
expect_match '^bag.png: "\*/\\\$\(x\)\\x1b\[2J猫 ' stdout
