package enginetest_test

import (
	"net"
	"testing"

	"tapdeck/sync/enginetest"
)

func TestAReservedAddressIsGivenToNobodyElse(t *testing.T) {
	idle := enginetest.ReservedAddress(t)
	var listener net.Listener
	t.Run("a server can take it", func(t *testing.T) {
		address := enginetest.ReservedAddress(t)
		var err error
		listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		if err != nil || address == idle {
			t.Fatalf("%s after %s: %v", address, idle, err)
		}
	})
	if t.Failed() {
		return
	}
	defer func() { _ = listener.Close() }()
	if next := enginetest.ReservedAddress(t); next == idle || next == listener.Addr().String() {
		t.Errorf("got %s, while %s is reserved and a server has %s", next, idle, listener.Addr())
	}
}
