// Package quickack makes connections that acknowledge a reply's first packet at once.
//
// By default RadosGW sends a small body only when its headers have been acknowledged, and Linux holds that
// acknowledgement back for 40 ms on a connection that is reused. A run makes a dozen such requests in a row.
package quickack

import (
	"context"
	"net"
)

// DialFunc is the type of an http.Transport's DialContext.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)
