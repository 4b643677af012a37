//go:build !linux || !(amd64 || arm64)

package socket

import "net"

// Lean returns the connection as it is: here only the C library may make system calls, or their numbers differ.
func Lean(conn net.Conn) net.Conn { return conn }
