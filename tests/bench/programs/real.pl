# As real.rb, with Pod::Man on the manual of one of Perl's own modules.

use strict;
use Pod::Man;
use Time::HiRes qw(time);

my %facts;

sub round {
    my $formatter = Pod::Man->new;
    $formatter->output_string(\my $page);
    $formatter->parse_file($INC{'Pod/Man.pm'});
}

# It signals itself again, and so runs between any two statements.
sub watch {
    my @calls = grep { $_->[3] ne '(eval)' || defined $_->[6] } map { [caller $_] } 1 .. 8;
    my ($callee, $caller) = map { $_->[7] ? '(require)' : $_->[3] // '(main)' } @calls[0, 1];
    $facts{defined $calls[0][1] ? "$caller (" . $calls[0][1] =~ s{.*/}{}r . ":$calls[0][2]);$callee"
                                : ";$callee"} = 1;
    kill USR1 => $$;
}

$| = 1;
$SIG{USR1} = \&watch;
while (my $rounds = <STDIN>) {
    my $start = time;
    kill USR1 => $$ if $ENV{WITNESS};
    round() for 1 .. $rounds;
    print time - $start, "\n";
    last if $ENV{WITNESS};
}
$SIG{USR1} = 'IGNORE';
exit unless $ENV{WITNESS};
open my $file, '>', $ENV{WITNESS} or die $!;
print $file map {"$_\n"} keys %facts;
