# reuse.pl COUNT: as reuse.py, with a package around each sub. Then it renames closures of one sub.

use strict;
use warnings;
use Sub::Util qw(set_subname);
use Symbol qw(delete_package);
use Time::HiRes qw(clock_gettime CLOCK_THREAD_CPUTIME_ID);

sub burn {
    my $end = clock_gettime(CLOCK_THREAD_CPUTIME_ID) + 0.0003;
    1 while clock_gettime(CLOCK_THREAD_CPUTIME_ID) < $end;
}

my @numbers = 0 .. $ARGV[0] - 1;
my @renamed = map { [sprintf('f%05d', $_), 'same', 2] } @numbers;
my @cases = (@renamed, (map { ['same', sprintf('f%05d', $_), 2] } @numbers),
             map { ['same', 'same', 5 + $_ % 50] } @numbers);
my %callers;
for my $case (map { join '_', 'is', @$_ } @cases) {
    $callers{$case} //= eval "sub $case { \$_[0]->() } \\&$case";
}
for (@cases) {
    my ($name, $file, $line) = @$_;
    my $body = "\n" x ($line - 1) . 'main::burn()';
    $callers{join '_', 'is', @$_}->(eval "#line 1 $file\npackage C$name; sub $name { $body } \\&$name");
    delete_package("C$name");
}
my $make = eval "#line 1 same\nsub { my \$kept = shift; sub {\nburn(\$kept) } }";
$callers{join '_', 'is', @$_}->(set_subname("C$_->[0]::$_->[0]", $make->(1))) for @renamed;
