#!/usr/bin/env perl
# Writes Fashion-MNIST's test pictures as test-pictures/LABEL/NUMBER.pgm. Perl comes with autoconf.
use strict;
use warnings;
use FindBin;

my $dataset = "/usr/share/datasets/fashion-mnist";

sub read_all {
	my ($mode, @source) = @_;
	open my $file, $mode, @source or die "$source[-1]: $!\n";
	local $/;
	return scalar <$file>;
}

-d $dataset or die "$dataset is missing; install the package dataset-fashion-mnist\n";
my @labels = split /\n/, read_all "<", "$FindBin::Bin/fashion.labels";
my $classes = read_all "-|", "zcat", "$dataset/t10k-labels-idx1-ubyte.gz";
my $pixels = read_all "-|", "zcat", "$dataset/t10k-images-idx3-ubyte.gz";
my $number = 0;

mkdir for "test-pictures", map "test-pictures/$_", @labels;
for my $class (unpack "x8 C*", $classes) {
	my $path = sprintf "test-pictures/%s/%04d.pgm", $labels[$class], $number;
	open my $out, ">", $path or die "$path: $!\n";
	print $out "P5 28 28 255\n", substr $pixels, 16 + 784 * $number++, 784;
	close $out or die "$path: $!\n";
}
