# The far end of relay.go. It needs only the modules of Debian's perl-base.
use strict;
use Fcntl;
use Socket qw(:DEFAULT IN6ADDR_LOOPBACK IPPROTO_TCP TCP_NODELAY);
$SIG{PIPE} = 'IGNORE';
$| = 1;
binmode STDOUT;
my ($input, $last, %all) = ('', 0);

sub say_frame { print pack 'a N N/a*', $_[0], $_[1], $_[2] // '' }
sub drop { delete $all{$_[0]}; say_frame 'X', $_[0], $_[1] }

sub keep {
	my ($id, $socket, $listens) = @_;
	fcntl $socket, F_SETFL, O_NONBLOCK;
	setsockopt $socket, IPPROTO_TCP, TCP_NODELAY, 1;
	$all{$id} = {socket => $socket, listens => $listens, unsent => ''};
}

sub dial {
	socket my $socket, $_[0], SOCK_STREAM, 0 or return;
	setsockopt $socket, SOL_SOCKET, SO_SNDTIMEO, pack 'l! l!', 2, 0;
	return connect($socket, $_[1]) && $socket;
}

sub obey {
	my ($kind, $id, $data) = @_;
	my ($stream, $socket) = $all{$id};
	if ($kind eq 'L') {
		socket($socket, AF_INET, SOCK_STREAM, 0) && bind($socket, pack_sockaddr_in($data, INADDR_LOOPBACK))
			&& listen($socket, SOMAXCONN) or return drop $id, "$!";
	} elsif ($kind eq 'C') {
		$socket = dial(AF_INET, pack_sockaddr_in($data, INADDR_LOOPBACK));
		my $why = "$!";
		$socket ||= dial(AF_INET6, pack_sockaddr_in6($data, IN6ADDR_LOOPBACK)) or return drop $id, $why;
	} elsif (!$stream) {
	} elsif ($kind eq 'D') { $stream->{unsent} = $data
	} elsif ($kind eq 'A') { $stream->{paused} = 0
	} elsif ($kind eq 'E') { shutdown $stream->{socket}, 1
	} elsif ($kind eq 'X') { delete $all{$id} }
	if ($socket) { keep $id, $socket, $kind eq 'L'; say_frame 'A', $id }
}

sub take {
	my ($id, $stream) = @_;
	if ($stream->{listens}) {
		accept my $socket, $stream->{socket} or return;
		keep $last += 2, $socket;
		return say_frame 'N', $id, $last;
	}
	my $count = sysread $stream->{socket}, my $data, 65536;
	return $!{EAGAIN} || drop $id, "$!" unless defined $count;
	$stream->{paused} = 1;
	say_frame $count ? 'D' : 'E', $id, $data;
}

sub give {
	my ($id, $stream) = @_;
	my $count = syswrite $stream->{socket}, $stream->{unsent};
	return $!{EAGAIN} || drop $id, "$!" unless defined $count;
	substr $stream->{unsent}, 0, $count, '';
	say_frame 'A', $id unless length $stream->{unsent};
}

while (1) {
	my ($read, $write) = ("\1", '');
	for my $stream (values %all) {
		my $fd = fileno $stream->{socket};
		vec($read, $fd, 1) = !($stream->{listens} ? keys(%all) > 900 : $stream->{paused});
		vec($write, $fd, 1) = length($stream->{unsent}) > 0;
	}
	select($read, $write, undef, undef) > 0 or next;
	for my $id (keys %all) {
		my $fd = fileno $all{$id}{socket};
		take $id, $all{$id} if vec $read, $fd, 1;
		give $id, $all{$id} if $all{$id} && vec $write, $fd, 1;
	}
	next unless vec $read, 0, 1;
	sysread STDIN, $input, 1 << 17, length $input or exit;
	while (length($input) >= 9 && length($input) >= (my $size = 9 + unpack 'x5 N', $input)) {
		obey unpack 'a N N/a*', substr $input, 0, $size, '';
	}
}
