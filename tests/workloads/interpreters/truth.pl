# truth.pl SECONDS [SCENE...]: reaches burn() in many ways, and prints each stack as caller() has it.

use strict;
use warnings;
use utf8;
use threads;
use Digest::SHA qw(sha512);
use List::Util qw(first);
use Sub::Util qw(set_subname);
use Time::HiRes qw(clock_gettime CLOCK_THREAD_CPUTIME_ID sleep);

my $seconds = shift;
$| = 1;

sub cpu_time { clock_gettime(CLOCK_THREAD_CPUTIME_ID) }

sub burn {
    my $end = shift;
    while (cpu_time() < $end) { for (1 .. 2000) { } }
}

# An entry has a sub's name, and the place that it was called from.
sub print_callers {
    my (@names, @places);
    for (my $i = 0; my @call = caller $i; ++$i) {
        next if $call[3] eq '(eval)' && !defined $call[6];
        push @names, $call[7] ? '(require)' : $call[3];
        push @places, $call[1] =~ s{.*/}{}r . ":$call[2]";
    }
    shift @names;
    push @names, '(main)' if threads->tid == 0 && ${^GLOBAL_PHASE} eq 'RUN';
    my $line = join ';', reverse map {"$names[$_] ($places[$_])"} 0 .. $#names;
    utf8::encode($line);
    print "$line\n";
    return cpu_time() + $seconds;
}

sub spin {
    burn(print_callers());
    return 0;
}

package Cart {
    use overload '+' => sub { main::spin() }, fallback => 1;
    sub new { main::spin(); bless {} }
    sub total { main::spin() }
    sub AUTOLOAD { main::spin() }
    sub DESTROY { main::spin() }
    sub TIESCALAR { bless [], 'Tied' }
    sub Tied::FETCH { main::spin() }
}

sub methods {
    my $cart = Cart->new;
    $cart->total;
    $cart->missing;
    my $sum = $cart + 1;
    tie my $tied, 'Cart';
    $sum = $tied;
    undef $cart;
    return;
}

sub jumps { goto &spin }

sub subs {
    my sub lexical { spin() }
    lexical();
    (sub { spin() })->();
    my $kept = 0;
    set_subname('Given::name', sub { spin($kept) })->();
    jumps();
}

sub lines {
    my $true = @_ == 0;
    if ($true) {
        spin();
    }
    eval "\n" x 70000 . 'spin()';
    eval {
        spin();
        die;
    };
}

sub patterns {
    my $pattern = qr/a(?{ spin() })/;
    'a' =~ $pattern;
    'a' =~ /a(?{ spin() })/;
}

sub loads {
    local @INC = (sub { $_[1] eq 'Made.pm' ? \"\nmain::spin();\n1" : () }, @INC);
    require Made;
}

sub work { spin() }

sub in_threads {
    $_->join for map { threads->create(\&work) } 1, 2;
}

sub forks {
    fork or exec $^X, '-e', 0 * spin();
    wait;
}

sub compare {
    eval { first { spin() } 1 };
    return 0;
}

sub callbacks {
    my @sorted = sort compare 1, 2;
}

sub recursion {
    no warnings 'recursion';
    my $left = shift // 300;
    $left ? recursion($left - 1) : spin();
}

sub größe { 总数() }
sub 总数 { spin() }
sub names { größe() }

sub compress {
    my $data = 'x' x (1 << 16);
    my $end = cpu_time() + $seconds;
    sha512($data) while cpu_time() < $end;
}

sub rest {
    print "resting\n";
    sleep $seconds;
}

my @all = qw(methods subs lines patterns loads in_threads forks callbacks recursion names compress);
main->can($_)->() for @ARGV ? @ARGV : @all;
