// Package socket makes TCP connections cheap to keep open and to wake, as streams of tokens need.
package socket

import "net"

// HasArrived reports whether the connection is Lean, and holds bytes that have yet to be read.
func HasArrived(conn net.Conn) bool {
	lean, ok := conn.(interface{ holdsMore() bool })
	return ok && lean.holdsMore()
}

// Listener returns a listener whose connections are Lean.
func Listener(plain net.Listener) net.Listener { return listener{plain} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Lean(conn), nil
}
