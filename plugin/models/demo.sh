#!/usr/bin/env bash
# What `./bootstrap demo` shows. Runs in the build folder, and leaves its files in demo/ there.
set -euo pipefail

models=$(dirname -- "$(realpath -- "$0")")
dataset=/usr/share/datasets/fashion-mnist
PATH=$PWD:$PATH

heading() {
	printf '\n== %s\n' "$*"
}

show() {
	echo "\$ $*"
	"$@"
}

# Fashion-MNIST's test pictures, as test-pictures/LABEL/NUMBER.pgm. Perl comes with autoconf.
unpack_test_pictures() {
	perl -e '
		my ($names, $classes, $pixels) = map { open my $f, "<", $_ or die; local $/; <$f> } @ARGV;
		my @labels = split /\n/, $names;
		mkdir for "test-pictures", map "test-pictures/$_", @labels;
		my $i = 0;
		for my $class (unpack "x8 C*", $classes) {
			open my $out, ">", sprintf "test-pictures/%s/%04d.pgm", $labels[$class], $i or die $!;
			print $out "P5 28 28 255\n", substr $pixels, 16 + 784 * $i++, 784;
			close $out or die $!;
		}' fashion.labels <(zcat $dataset/t10k-labels-*.gz) <(zcat $dataset/t10k-images-*.gz)
}

# await COUNT PATTERN: until that many lines of the stream's log match.
await() {
	local deadline=$((SECONDS + 60))
	until (($(grep -c "$2" stream.log) >= $1)); do
		((SECONDS < deadline)) || { echo "the stream did not answer" >&2 && exit 1; }
		sleep 0.05
	done
}

# Sends three raw frames, replaces the plugin, and sends them again.
camera() {
	local frames=(test-pictures/*/000[0-2].pgm)
	tail -q -c 784 "${frames[@]}"
	await 3 '^-'
	echo "\$ cp fashion.so live.so" >&2
	cp fashion.so live.so
	await 1 'swapped'
	tail -q -c 784 "${frames[@]}"
}

rm -rf demo
mkdir demo
cd demo
cp -r "$models"/{pictures,fashion.labels,fashion_small.tflite} ../plugin/models/fashion.so .

heading "Pack a model into a plugin, and look inside"
show qplug pack fashion_small.tflite --labels fashion.labels -o fashion_small.so
show qplug inspect fashion_small.so

heading "Classify clothes with the larger built-in model"
show qplug run fashion.so pictures/*.png

if [[ -f ../plugin/models/person_detect.so ]]; then
	heading "Look for people in photographs with TFLite Micro's person_detect"
	cp ../plugin/models/person_detect.so .
	show qplug run person_detect.so pictures/*.jpg
fi

heading "Which model is better? Both take Fashion-MNIST's 10,000 test pictures"
unpack_test_pictures
show qplug ab fashion_small.so fashion.so test-pictures --html report.html
echo "The report, with plots, is $PWD/report.html"

heading "Swap the small model for the large one in the middle of a stream"
cp fashion_small.so live.so
: >stream.log
echo "\$ camera | qplug run live.so - --pixels 28x28:gray --watch"
camera | qplug run live.so - --pixels 28x28:gray --watch 2>&1 | tee stream.log
