package exchange

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"signalbox/core"
	"signalbox/core/wire/rawjson"
)

// pooledBody is the largest body whose memory is worth keeping for another request.
const pooledBody = 1 << 20

// A declared length is only a claim. A body gets firstRoom bytes, and then so many times what has arrived.
const firstRoom, growth = 64 << 10, 4

// What one JSON value weighs, in bytes: while the index grows, and once it may have become a message or a part.
const indexedValue, decodedValue = 12, 96

// A Body holds a request's bytes and their index. All that is read from it points into it.
type Body struct {
	bytes  []byte
	parser rawjson.Parser
	share  *share // nil for a small body
}

var bodies = sync.Pool{New: func() any { return new(Body) }}

// NewBody returns room for one request.
func NewBody() *Body { return bodies.Get().(*Body) }

// Release ends the use of the body, and of the request that was read from it.
func (b *Body) Release() {
	if b.share != nil {
		b.share.unhook()
		b.share.end()
		b.share = nil
	}
	if cap(b.bytes) <= pooledBody {
		bodies.Put(b)
	}
}

// ReadRequest reads who is calling and, if they may, the body.
func (b *Body) ReadRequest(w http.ResponseWriter, r *http.Request, limits Limits) (caller core.Caller, object rawjson.Value, problem *core.Error) {
	if caller, problem = ReadCaller(r, limits.Keys); problem == nil {
		object, problem = b.ReadObject(w, r, limits)
	}
	return caller, object, problem
}

// ReadObject reads and validates a body, once.
func (b *Body) ReadObject(w http.ResponseWriter, r *http.Request, limits Limits) (rawjson.Value, *core.Error) {
	problem := b.read(w, r, limits)
	if problem == nil {
		mostValues := min(len(b.bytes)/2, rawjson.MaxValues)
		problem = b.weigh(r, limits, len(b.bytes)+mostValues*indexedValue)
	}
	if problem != nil {
		return rawjson.Value{}, problem
	}
	b.parser.MaxDepth = limits.JSONDepth
	value, err := b.parser.Parse(bytes.TrimPrefix(b.bytes, []byte("\ufeff")))
	switch {
	case err != nil:
		return value, core.Errorf(core.CodeInvalidJSON, "The body cannot be read as JSON: %s.", err)
	case value.Kind() != rawjson.Object:
		return value, core.Errorf(core.CodeInvalidJSON, "The body must be a JSON object, not %s.", value.Kind())
	}
	return value, b.weigh(r, limits, len(b.bytes)+value.Values()*decodedValue)
}

// weigh counts the request's memory against that of all requests.
func (b *Body) weigh(r *http.Request, limits Limits, weight int) *core.Error {
	if b.share == nil {
		if weight <= freeWeight {
			return nil
		}
		b.share = newShare(r.Context())
	}
	return b.share.resize(int64(weight), limits)
}

func (b *Body) read(w http.ResponseWriter, r *http.Request, limits Limits) *core.Error {
	if r.ContentLength > int64(limits.Body) {
		return tooLarge(limits)
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return core.Errorf(core.CodeInvalidRequest, "The body is compressed. Send it without Content-Encoding.")
	}

	source, most, declared := r.Body, int(r.ContentLength), r.ContentLength >= 0
	if !declared {
		source, most = http.MaxBytesReader(w, r.Body, int64(limits.Body)), limits.Body+1
	}
	b.bytes = b.bytes[:0]
	for room := 0; len(b.bytes) < most; {
		if len(b.bytes) == room {
			room = min(max(growth*room, firstRoom), most)
			if problem := b.grow(r, limits, room); problem != nil {
				_, _ = io.Copy(io.Discard, source) // many clients read no reply until they have sent all
				return problem
			}
		}
		count, err := source.Read(b.bytes[len(b.bytes):room])
		b.bytes = b.bytes[:len(b.bytes)+count]
		if err != nil {
			return readProblem(err, limits)
		}
	}
	return nil
}

// grow makes room for so many bytes in all, or lets go of those that have come.
func (b *Body) grow(r *http.Request, limits Limits, room int) *core.Error {
	problem := b.weigh(r, limits, room)
	switch {
	case problem != nil:
		b.bytes = nil
	case room > cap(b.bytes):
		b.bytes = append(slices.Grow([]byte(nil), room), b.bytes...)
	}
	return problem
}

// readProblem is nil at the body's end. The server itself reports one that is shorter than it was declared.
func readProblem(err error, limits Limits) *core.Error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return tooLarge(limits)
	}
	return core.Errorf(core.CodeInvalidRequest, "The body did not arrive whole. Send the request again.")
}

func tooLarge(limits Limits) *core.Error {
	return core.Errorf(core.CodeTooLarge, "The body is larger than the limit of %d bytes. Send less, or raise limits.body in the config.", limits.Body)
}
