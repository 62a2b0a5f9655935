# The same job as bridge.py, for Linux with Perl, which starts in a tenth of Python's time.
# Loading the Socket module would cost more than all the rest, so Linux's numbers stand here.
use strict;

my ($AF_INET, $SOCK_STREAM, $IPPROTO_TCP, $TCP_NODELAY, $MSG_DONTWAIT) = (2, 1, 6, 1, 0x40);
my ($CHUNK_BYTES, $LAST_REPLY_WAIT_S) = (1 << 16, 1);

my $peer;
socket($peer, $AF_INET, $SOCK_STREAM, 0)
    and connect($peer, pack("S n C4 x8", $AF_INET, $ARGV[0], 127, 0, 0, 1))
    or die "chaosline: cannot reach the tool server: $!\n";
setsockopt($peer, $IPPROTO_TCP, $TCP_NODELAY, 1);
$SIG{PIPE} = "IGNORE";
$SIG{ALRM} = sub { exit 0 };
$| = 1;

my ($unsent, $input_open) = ("", 1);
while (1) {
    my ($readable, $writable) = ("", "");
    vec($readable, fileno $peer, 1) = 1;
    vec($readable, 0, 1) = $input_open && !length($unsent);
    vec($writable, fileno $peer, 1) = length($unsent) > 0;
    next if select($readable, $writable, undef, undef) < 1;

    if (vec($readable, fileno $peer, 1)) {
        my $count = sysread($peer, my $data, $CHUNK_BYTES);
        exit(defined $count ? 0 : 1) unless $count;
        print $data or exit 1;
    }
    if (vec($readable, 0, 1) && !sysread(STDIN, $unsent, $CHUNK_BYTES)) {
        # Replies to what was already sent may still come. A server that hangs must not hold us.
        $input_open = 0;
        shutdown($peer, 1);
        alarm $LAST_REPLY_WAIT_S;
    }
    # If this fails for good, the next read from the peer says so.
    substr($unsent, 0, send($peer, $unsent, $MSG_DONTWAIT) // 0, "") if length $unsent;
}
