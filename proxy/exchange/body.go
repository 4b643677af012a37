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

// A Body holds a request's bytes and their index. All that is read from it points into it.
type Body struct {
	bytes  []byte
	parser rawjson.Parser
}

var bodies = sync.Pool{New: func() any { return new(Body) }}

// NewBody returns room for one request.
func NewBody() *Body { return bodies.Get().(*Body) }

// Release ends the use of the body, and of the request that was read from it.
func (b *Body) Release() {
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
	body, problem := b.read(w, r, limits)
	if problem != nil {
		return rawjson.Value{}, problem
	}
	b.parser.MaxDepth = limits.JSONDepth
	value, err := b.parser.Parse(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case err != nil:
		return value, core.Errorf(core.CodeInvalidJSON, "The body cannot be read as JSON: %s.", err)
	case value.Kind() != rawjson.Object:
		return value, core.Errorf(core.CodeInvalidJSON, "The body must be a JSON object, not %s.", value.Kind())
	}
	return value, nil
}

func (b *Body) read(w http.ResponseWriter, r *http.Request, limits Limits) ([]byte, *core.Error) {
	tooLarge := func() *core.Error {
		return core.Errorf(core.CodeTooLarge, "The body is larger than the limit of %d bytes. Send less, or raise limits.body in the config.", limits.Body)
	}
	if r.ContentLength > int64(limits.Body) {
		return nil, tooLarge()
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, core.Errorf(core.CodeInvalidRequest, "The body is compressed. Send it without Content-Encoding.")
	}

	var err error
	if r.ContentLength >= 0 {
		b.bytes = slices.Grow(b.bytes[:0], int(r.ContentLength))[:r.ContentLength]
		_, err = io.ReadFull(r.Body, b.bytes)
	} else {
		b.bytes, err = io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limits.Body)))
	}
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, core.Errorf(core.CodeInvalidRequest, "The body did not arrive whole. Send the request again.")
	}
	return b.bytes, nil
}
