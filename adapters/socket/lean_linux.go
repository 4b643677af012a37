//go:build amd64 || arm64

package socket

import (
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"unsafe"
)

// readAhead takes in a burst of tokens, or the start of a large request, with one call.
const readAhead = 32 << 10

// ReadBuffer is all that a reader of a Lean connection needs to keep, since that reads ahead.
const ReadBuffer = 1 << 10

var buffers = sync.Pool{New: func() any { return new([readAhead]byte) }}

// A leanConn is cheaper than a TCPConn. It holds a read buffer only while that has
// bytes in it. And it does not announce its system calls, which never block, to Go's scheduler:
// each announcement wakes the monitor thread, and that doubles the cost of passing on a token.
type leanConn struct {
	*net.TCPConn
	raw syscall.RawConn

	reading, writing transfer
	buffer           *[readAhead]byte
	ahead            []byte // the part of buffer that has yet to be returned
}

// A transfer is a Read or Write under way. Its step is made once, where a closure would be allocated for each call.
type transfer struct {
	sync.Mutex
	step  func(fd uintptr) (done bool)
	bytes []byte
	count int
	errno syscall.Errno
}

// Lean wraps a TCP connection. Any other is returned as it is.
func Lean(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	c := &leanConn{TCPConn: tcp}
	c.raw, _ = tcp.SyscallConn() // it fails only for a nil connection
	c.reading.step, c.writing.step = c.receive, c.send
	return c
}

func (c *leanConn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if len(c.ahead) > 0 || len(p) == 0 {
		return c.takeAhead(p), nil
	}
	count, err := c.reading.run("read", c.raw.Read, p)
	if count == 0 && err == nil {
		return 0, io.EOF
	}
	return count, err
}

func (c *leanConn) receive(fd uintptr) (done bool) {
	t := &c.reading
	if len(t.bytes) >= readAhead {
		t.count, t.errno = call(syscall.SYS_RECVFROM, fd, t.bytes, 0)
	} else {
		c.buffer = buffers.Get().(*[readAhead]byte)
		t.count, t.errno = call(syscall.SYS_RECVFROM, fd, c.buffer[:], 0)
		c.ahead = c.buffer[:t.count]
		t.count = c.takeAhead(t.bytes)
	}
	return t.errno != syscall.EAGAIN
}

func (c *leanConn) takeAhead(p []byte) int {
	count := copy(p, c.ahead)
	if c.ahead = c.ahead[count:]; len(c.ahead) == 0 && c.buffer != nil {
		buffers.Put(c.buffer)
		c.buffer, c.ahead = nil, nil
	}
	return count
}

func (c *leanConn) held() int {
	if !c.reading.TryLock() { // then a read is waiting for more
		return 0
	}
	defer c.reading.Unlock()
	return len(c.ahead)
}

func (c *leanConn) Write(p []byte) (int, error) {
	if len(p) < readAhead { // a busy proxy's small writes then leave together, and wake their readers' core once
		runtime.Gosched()
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.writing.run("write", c.raw.Write, p)
}

func (c *leanConn) send(fd uintptr) (done bool) {
	t := &c.writing
	for t.errno = 0; t.count < len(t.bytes) && t.errno == 0; {
		var sent int
		sent, t.errno = call(syscall.SYS_SENDTO, fd, t.bytes[t.count:], syscall.MSG_NOSIGNAL)
		t.count += sent
	}
	return t.errno != syscall.EAGAIN
}

// WriteTo hides the TCPConn's own, which would skip what has been read ahead.
func (c *leanConn) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{c}) }

// run has Go's poller repeat the step, within the connection's deadline, whenever the socket is ready.
func (t *transfer) run(operation string, poll func(func(uintptr) bool) error, p []byte) (int, error) {
	t.bytes, t.count = p, 0
	err := poll(t.step)
	if t.bytes = nil; err == nil && t.errno != 0 {
		err = &net.OpError{Op: operation, Net: "tcp", Err: os.NewSyscallError(operation, t.errno)}
	}
	return t.count, err
}

func call(number, fd uintptr, p []byte, flags uintptr) (int, syscall.Errno) {
	for {
		switch count, _, errno := syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0); errno {
		case 0:
			return int(count), 0
		case syscall.EINTR:
		default:
			return 0, errno
		}
	}
}
