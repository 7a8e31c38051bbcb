package enginetest

import (
	"fmt"
	"net"
	"runtime"
	"syscall"
	"testing"
)

// Linux, macOS and Windows pick the ports of other tests' servers and clients from above these.
const firstReservedPort, lastReservedPort = 12000, 15999

// ReservedAddress is on loopback. Nothing listens there until the test starts something, and no other test, in any
// process, gets it before this one ends. A port that the system picked would be anyone's again once it was closed.
func ReservedAddress(tb testing.TB) string {
	tb.Helper()
	for port := firstReservedPort; port <= lastReservedPort; port++ {
		address := fmt.Sprint("127.0.0.1:", port)
		// The UDP port of the same number is the reservation, which leaves the TCP port to the test.
		reservation, err := new(net.ListenConfig).ListenPacket(tb.Context(), "udp", address)
		if err != nil {
			continue
		}
		if canListen(tb, address) {
			tb.Cleanup(func() { _ = reservation.Close() })
			return address
		}
		_ = reservation.Close()
	}
	tb.Fatalf("no port from %d to %d is free", firstReservedPort, lastReservedPort)
	return ""
}

func canListen(tb testing.TB, address string) bool {
	// A child that was forked meanwhile would keep listening until its exec. On macOS, Listen takes this lock itself.
	if runtime.GOOS == "linux" {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", address)
	return err == nil && listener.Close() == nil
}
