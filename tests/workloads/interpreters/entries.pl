# entries.pl COUNT: does little but enter and leave calls, from C and from Perl.

use strict;
use List::Util qw(first);

sub left_leaf { !$_ }
sub right_leaf { $_[0] or die "no\n" }
sub left { first { left_leaf() } 1, 2 }
sub right { eval { right_leaf($_) } for 0, 1 }

for (1 .. $ARGV[0] / 2) {
    left();
    right();
}
