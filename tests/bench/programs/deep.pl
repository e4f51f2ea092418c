# deep.pl recursion|distinct DEPTH: spins under frames of one sub, or of as many.

use strict;

my ($shape, $depth) = @ARGV;

sub spin { 1 while 1 }

sub recurse { $_[0] == 1 ? spin() : recurse($_[0] - 1) }

recurse($depth - 2) if $shape eq 'recursion';
my $callee = 'main::spin';
for my $level (0 .. $depth - 3) {
    eval "package Layer$level; sub handle { my \$request = shift; $callee() }";
    $callee = "Layer${level}::handle";
}
(\&$callee)->();
