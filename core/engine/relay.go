package engine

import (
	"context"
	"fmt"
	"time"

	"signalbox/core"
)

// progressEvery is how often a running stream's speed is shown anew.
const progressEvery = 500 * time.Millisecond

// maxKeptStream is the longest stream that is kept for the cache or for capture.
const maxKeptStream = 4 << 20

// A relay carries one attempt's answer to the client. It holds events back for
// as long as the attempt might still be replaced, and times the provider's silences.
type relay struct {
	*trip
	watchdog *time.Timer
	calls    calls

	sum       core.Answer // all of it if keeping; otherwise the calls to check
	keeping   bool
	bytes     int
	held      []core.Event // of a stream
	heldBytes int
	clientErr error

	sent, first, shown time.Time
	waited             time.Duration // for the first token
	events, flushed    int
}

func newRelay(t *trip, stop context.CancelCauseFunc) *relay {
	r := &relay{trip: t, sent: time.Now(), calls: calls{request: t.request}}
	t.answer = nil
	if r.keeping = !t.request.Stream || t.setup.cache != nil || t.decision.Captured; r.keeping {
		t.answer = &r.sum
	}
	patience := t.setup.Limits.FirstToken
	if !t.request.Stream {
		patience = t.setup.Limits.WholeAnswer
	}
	r.watchdog = time.AfterFunc(patience, func() {
		stop(&core.Failure{Outcome: core.OutcomeTimeout, Message: "the provider was silent for longer than the config's limits allow"})
	})
	return r
}

// Write takes the provider's next event.
func (r *relay) Write(event core.Event) error {
	if r.request.Rigid && (event.Kind == core.EventExtra || event.Kind == core.EventCallExtra) {
		r.disclose(r.decision.Ignored, []string{"answer." + event.Key})
		return nil
	}
	switch event.Kind {
	case core.EventCall, core.EventArguments, core.EventCallExtra:
		if keep, err := r.calls.admit(&event); !keep {
			return err
		}
		if !r.keeping && r.calls.held() {
			if err := r.sum.Add(event); err != nil {
				return err
			}
		}
	case core.EventVector:
		if err := admitVector(r.request, r.sum.Vectors, event); err != nil {
			return err
		}
	case core.EventExtra, core.EventLogprobs:
		return r.pass(event) // not content, so no sign of life
	default:
	}
	if r.events++; r.events == 1 {
		r.first = time.Now()
		r.waited = r.first.Sub(r.sent)
		r.decision.Timing.FirstTokenMS = r.first.Sub(r.arrived).Milliseconds()
	}
	return r.pass(event)
}

func (r *relay) pass(event core.Event) error {
	const overhead = 64
	if r.keeping {
		if err := r.sum.Add(event); err != nil {
			return err
		}
	}
	if r.bytes += len(event.Data); r.keeping && r.request.Stream && r.bytes > maxKeptStream {
		r.keeping, r.answer, r.sum = false, nil, core.Answer{Calls: r.sum.Calls}
	}
	if r.request.Stream && r.events > 0 && !r.calls.awaitingCheck() {
		r.release()
		r.reply.Write(event)
		return nil
	}
	if r.heldBytes += len(event.Data) + len(event.Key) + overhead; r.heldBytes > r.setup.Limits.HeldBytes {
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: fmt.Sprintf("the answer is larger than the limit of %d bytes", r.setup.Limits.HeldBytes)}
	}
	if r.request.Stream {
		r.held = append(r.held, event.Clone())
	}
	return nil
}

// release commits a stream to this attempt, and writes what was held.
func (r *relay) release() {
	if !r.committed {
		r.committed = true
		r.reply.Begin(&r.decision)
	}
	for _, event := range r.held {
		switch {
		case !r.request.Rigid:
			r.reply.Write(event)
		case event.Kind == core.EventCall && event.Call < len(r.sum.Calls):
			r.reply.Write(event)
			r.reply.Write(core.Event{Kind: core.EventArguments, Call: event.Call, Data: r.sum.Calls[event.Call].Arguments})
		case event.Kind != core.EventCall && event.Kind != core.EventArguments:
			r.reply.Write(event)
		}
	}
	r.held = nil
}

// Flush sends the client what it may have, and restarts the watchdog if the provider has said more.
func (r *relay) Flush() error {
	if r.events > r.flushed {
		r.flushed = r.events
		r.watchdog.Stop() // a slow client is not the provider's silence
		defer r.watchdog.Reset(r.setup.Limits.Silence)
	}
	if r.committed {
		r.clientErr = r.reply.Flush()
	}
	if r.events == 0 || !r.request.Stream {
		return nil
	}

	if now := time.Now(); now.Sub(r.shown) >= progressEvery {
		if !r.shown.IsZero() {
			r.decision.Timing.TokensPerSecond = perSecond(r.events, now.Sub(r.first))
		}
		r.shown = now
		r.journal.Record(r.current())
	}
	return r.clientErr
}

// check holds the finished answer to the request.
func (r *relay) check(result *core.Result) error {
	for _, event := range r.calls.missingArguments(result.Finish) {
		if err := r.Write(event); err != nil {
			return err
		}
	}
	r.watchdog.Stop()
	unchecked, err := r.calls.check(r.sum.Calls, result.Finish)
	if err == nil && r.request.Rigid {
		r.sum.Calls, err = r.calls.whole(r.sum.Calls, result.Finish)
	}
	if err != nil {
		return err
	}
	if unchecked {
		r.disclose(r.decision.Ignored, []string{"tools.function.strict"})
	}
	if r.calls.withheld {
		r.note(core.ExtraCallsWithheld)
	}
	result.Finish = r.calls.finish(result.Finish)
	return checkVectors(r.request, r.sum.Vectors)
}

// close gives the client the rest of a finished answer, if it passes the check.
func (r *relay) close(result *core.Result) error {
	if err := r.check(result); err != nil {
		return err
	}
	var writing time.Duration
	if r.request.Stream && r.events > 0 {
		writing = time.Since(r.first)
	}
	r.account(*result, writing)
	if r.request.Stream {
		r.release()
		r.clientErr = r.reply.End(*result)
	} else {
		r.waited = max(r.waited-result.Answer, 0) // the first token came that much before the last
		r.decision.Timing.FirstTokenMS = max(r.decision.Timing.FirstTokenMS-result.Answer.Milliseconds(), 0)
		r.committed = true
		r.clientErr = r.reply.Whole(&r.decision, &r.sum, *result)
	}
	return r.clientErr
}
