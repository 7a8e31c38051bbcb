package enginetest

import (
	"fmt"
	"net"
	"testing"
)

// Linux, macOS and Windows pick the ports of other tests' servers and clients from above these.
const firstReservedPort, lastReservedPort = 12000, 15999

// ReservedAddress is on loopback. Nothing listens there until the test starts something, and no other test, in any
// process, gets it before this one ends. A port that the system picked would be anyone's again once it was closed.
func ReservedAddress(tb testing.TB) string {
	tb.Helper()
	var config net.ListenConfig
	for port := firstReservedPort; port <= lastReservedPort; port++ {
		address := fmt.Sprint("127.0.0.1:", port)
		// The UDP port of the same number is the reservation, which leaves the TCP port to the test.
		reservation, err := config.ListenPacket(tb.Context(), "udp", address)
		if err != nil {
			continue
		}
		if listener, err := config.Listen(tb.Context(), "tcp", address); err == nil && listener.Close() == nil {
			tb.Cleanup(func() { _ = reservation.Close() })
			return address
		}
		_ = reservation.Close()
	}
	tb.Fatalf("no port from %d to %d is free", firstReservedPort, lastReservedPort)
	return ""
}
