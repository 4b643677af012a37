//go:build !linux || !(amd64 || arm64)

package socket

import "net"

// ReadBuffer is what a reader of a Lean connection needs to keep.
const ReadBuffer = 4 << 10

// Lean returns the connection as it is: here only the C library may make system calls, or their numbers differ.
func Lean(conn net.Conn) net.Conn { return conn }
