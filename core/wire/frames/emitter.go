package frames

import (
	"errors"
	"fmt"
	"io"

	"signalbox/core"
	"signalbox/core/wire/rawjson"
)

// maxCalls bounds the tool calls of one answer.
const maxCalls = 1024

// An Emitter is what every reply decoder shares: it parses frames, and writes
// their events to the sink.
type Emitter struct {
	Sink   core.Sink
	Result core.Result
	Whole  bool // the answer is one body, not a stream

	parser  rawjson.Parser
	pattern Pattern
	err     error
	events  int

	// Of the frame being decoded.
	frame        []byte
	eventsBefore int
	text         rawjson.Value
	textKind     core.EventKind
}

// ReadEvents hands decode each server-sent event of an answer, or its one body.
// It calls finished once decode has set the finish reason.
func (e *Emitter) ReadEvents(source *Reader, finished func(), decode func(frame []byte) error) error {
	next := source.Event
	switch source.Peek() { // judged by shape, since servers get the content type wrong
	case '{':
		next, e.Whole = source.Rest, true
	case '<':
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: "the answer is a web page; check the provider's url"}
	}
	for {
		frame, err := next()
		switch {
		case e.Result.Finish != "" && (err != nil || len(frame) == 0):
			return nil // a finish reason makes the answer whole, whatever follows
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(frame) == 0:
			return Cut()
		}
		if err := decode(frame); err != nil {
			return err
		}
		if e.Result.Finish != "" {
			finished()
		}
	}
}

// Frame hands one frame to decode, unless it repeats an earlier one with new text.
func (e *Emitter) Frame(frame []byte, decode func(rawjson.Value) error) error {
	if kind, text, ok := e.pattern.Match(frame); ok {
		e.events++
		return e.Sink.Write(core.Event{Kind: kind, Data: text})
	}
	e.parser.Lenient = true
	value, err := e.parser.Parse(frame)
	if err != nil || value.Kind() != rawjson.Object {
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: "the answer holds a frame that is not a JSON object"}
	}
	e.frame, e.eventsBefore, e.text = frame, e.events, rawjson.Value{}
	if err := decode(value); err != nil {
		return err
	}
	return e.err
}

// Repeatable says that the frame being decoded means nothing beyond its events.
// The string noise, if there is one, means nothing at all.
func (e *Emitter) Repeatable(noise rawjson.Value) {
	if e.events == e.eventsBefore+1 && e.text.Present() {
		e.pattern.Learn(e.frame, e.textKind, e.text, noise)
	}
}

// Emit writes an event. The sink's error is returned by Frame.
func (e *Emitter) Emit(event core.Event) {
	e.events++
	switch {
	case e.err != nil:
	case event.Kind == core.EventCall && event.Call >= maxCalls:
		e.err = tooManyCalls()
	default:
		e.err = e.Sink.Write(event)
	}
}

func tooManyCalls() error {
	return &core.Failure{Outcome: core.OutcomeBadReply, Message: fmt.Sprintf("the answer has more tool calls than the limit of %d", maxCalls)}
}

// Failed reports whether events are no longer taken, so that the rest of the frame is not worth decoding.
func (e *Emitter) Failed() bool { return e.err != nil }

// Text emits a string, unless it is empty.
func (e *Emitter) Text(kind core.EventKind, v rawjson.Value) {
	if text := v.Text(); len(text) > 0 {
		e.text, e.textKind = v, kind
		e.Emit(core.Event{Kind: kind, Data: text})
	}
}

// JSON emits a value as it stands, unless it is empty.
func (e *Emitter) JSON(kind core.EventKind, call int, key string, v rawjson.Value) {
	if !v.Empty() {
		e.Emit(core.Event{Kind: kind, Call: call, Key: key, Data: v.Line()})
	}
}

// Events counts the events so far.
func (e *Emitter) Events() int { return e.events }
