package quickack

import (
	"context"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// Wrap takes a function that makes TCP connections.
func Wrap(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		socket, err := plain.(*net.TCPConn).SyscallConn()
		if err != nil {
			plain.Close()
			return nil, err
		}
		return conn{Conn: plain, socket: socket}, nil
	}
}

type conn struct {
	net.Conn
	socket syscall.RawConn
}

// Write sets the option each time, because sending clears it. If it cannot be set, that only costs time.
func (c conn) Write(data []byte) (int, error) {
	written, err := c.Conn.Write(data)
	_ = c.socket.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
	})
	return written, err
}
