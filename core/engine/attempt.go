package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/registry"
	"signalbox/core/routing"
)

// attempt is the one place where a prompt leaves. Whatever the plan said, the
// provider is identified and the policy checked here, again.
func (t *trip) attempt(ctx context.Context, choice core.Selection, atLeast int) (core.Target, error) {
	began := time.Now()
	t.awaitTurn(ctx, choice)
	t.setup = t.Engine.setup.Load()
	t.registry.Identify(ctx, choice.Provider, t.identifiedSince)
	defer func() { t.identifiedSince = time.Now() }()

	var grown bool
	var taken charge
	var lease registry.Lease
	err := t.screen(choice)
	if err == nil {
		lease, err = t.registry.Acquire(choice, func(view registry.View, provider *core.Provider, model *core.Model) (window int, err error) {
			if model.Locality != choice.Locality && choice.Locality == core.Local { // it has been neither ranked nor screened as remote
				choice.Locality = model.Locality
				return 0, cmp.Or(t.admit(t.world(t.Policy(), view), choice, provider, model), refuseLate(choice, core.RemoteNotAllowed, "it was local a moment ago", 0))
			}
			choice.Locality = model.Locality
			window, grown = routing.Window(t.needs, model, atLeast)
			if err = t.admit(t.world(t.Policy(), view), choice, provider, model); err == nil {
				taken, err = t.take(choice, model)
			}
			return window, err
		})
	}
	t.openAttempt(choice, lease.Target, grown)

	var used exchanged
	target := lease.Target
	if err == nil {
		target.Via, target.Task, target.Stream = t.caller.Via, t.request.Task, t.request.Stream
		if choice.Locality != core.Local {
			target.Permit = t.permit(choice, new(lease))
		}
		asked := t.request
		if taken.ceiling > 0 {
			t.request = new(*asked)
			t.request.Sampling.MaxTokens, t.request.Sampling.MaxTokensField = taken.ceiling, cmp.Or(asked.Sampling.MaxTokensField, "max_completion_tokens")
			t.note(core.AnswerCapped)
		}
		used, err = t.exchange(ctx, lease.Driver, target)
		t.request = asked
	}
	outcome := t.closeAttempt(err, began)
	t.settle(taken, &target.Model, used, err)
	if lease.Driver != nil {
		t.registry.Release(lease, &t.claim, registry.Report{
			Outcome: outcome, FirstToken: used.waited, Streamed: t.request.Stream, Result: used.result, RetryAfter: retryAfter(err),
		})
	}
	if err == nil && taken.ceiling == 0 {
		t.remember(choice, used)
	}
	return target, err
}

func retryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		return failure.RetryAfter
	}
	return 0
}

// admit applies the policy and the fit as they stand now.
func (t *trip) admit(world routing.World, choice core.Selection, provider *core.Provider, model *core.Model) error {
	verdict := routing.Judge(t.needs, world, provider, model)
	if verdict.Eligible() {
		return nil
	}
	return newLateRefusal(choice, verdict)
}

// permit has the last word on a remote attempt, since connecting can take
// seconds. It runs on the transport's goroutine, and changes nothing.
func (t *trip) permit(choice core.Selection, lease *registry.Lease) func() error {
	return func() error {
		err := refuseLate(choice, core.RemoteNotAllowed, "a reload changed its provider", 0)
		t.registry.View(t.needs, func(view registry.View) {
			world := t.world(t.Policy(), view)
			world.Spend = core.Spend{} // its share is reserved already
			if at := slices.IndexFunc(view.Providers, func(p *core.Provider) bool { return p.Name == choice.Provider }); at >= 0 && !lease.Retired() {
				err = t.admit(world, choice, view.Providers[at], &lease.Target.Model)
			}
		})
		return err
	}
}

// A lateRefusal turns down a candidate that the plan had found eligible.
type lateRefusal struct {
	problem   *core.Error
	candidate core.Candidate
}

func newLateRefusal(choice core.Selection, verdict routing.Verdict) *lateRefusal {
	return &lateRefusal{routing.Refusal(choice, verdict), verdict.Against(choice)}
}

func refuseLate(choice core.Selection, reason core.Reason, detail string, wait time.Duration) error {
	refusal := newLateRefusal(choice, routing.Verdict{Reasons: []core.Reason{reason}, Detail: detail})
	refusal.problem.RetryAfter = wait
	return refusal
}

func (r *lateRefusal) Error() string { return r.problem.Message }
func (r *lateRefusal) Unwrap() error { return r.problem }

// exchanged is what came of sending a request, whether or not it ended well.
type exchanged struct {
	sent    bool
	ignored []string
	waited  time.Duration // for the first token
	bytes   int           // of answer
	result  core.Result
}

// exchange sends the request and relays the answer.
func (t *trip) exchange(ctx context.Context, driver core.Driver, target core.Target) (used exchanged, err error) {
	defer func() {
		if recover() != nil { // the lease and the decision must still be closed
			err = &core.Failure{Outcome: core.OutcomeBadReply, Message: "Signalbox failed on this answer, which is a bug"}
		}
	}()
	body, ignored, err := driver.Encode(t.request, target)
	if err != nil {
		return used, err
	}
	t.disclose(t.request.Hints, ignored)
	t.journal.Record(t.current())

	upstream, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	relay := newRelay(t, stop)
	defer relay.watchdog.Stop()

	result, err := driver.Send(upstream, body, target, relay)
	if err == nil {
		err = relay.close(&result)
	}
	switch silence := context.Cause(upstream); {
	case err == nil:
	case relay.clientErr != nil:
		err = relay.clientErr
	case ctx.Err() != nil:
		err = ctx.Err()
	case silence != nil:
		err = silence
	}
	return exchanged{true, ignored, relay.waited, relay.bytes, result}, err
}

// rehearse fills in what the first attempt would do.
func (t *trip) rehearse() error {
	choice := t.decision.Candidates[0].Selection
	t.decision.Selected = &choice
	if refusal, refused := errors.AsType[*lateRefusal](t.screen(choice)); refused {
		t.decision.Selected = nil
		t.overrule(refusal.candidate)
		return refusal
	}
	t.notePrompt()
	lease := t.registry.Rehearse(choice)
	if lease.Driver == nil {
		return nil
	}
	if _, grown := routing.Window(t.needs, &lease.Target.Model, 0); grown {
		t.note(core.ContextGrown)
	}
	_, ignored, err := lease.Driver.Encode(t.request, lease.Target)
	t.disclose(t.request.Hints, ignored)
	return setback{choice, err}.explain(t)
}
