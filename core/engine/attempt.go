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
func (t *trip) attempt(ctx context.Context, a *admission, atLeast int) error {
	began := time.Now()
	t.awaitTurn(ctx, a.choice)
	t.setup = t.Engine.setup.Load()
	t.registry.Identify(ctx, a.choice.Provider, t.identifiedSince)
	defer func() { t.identifiedSince = time.Now() }()

	err := t.acquire(ctx, a, atLeast)
	t.openAttempt(a.choice, &a.lease.Target, a.grown)
	var used exchanged
	if err == nil {
		asked := t.request
		t.address(a)
		err = t.exchange(ctx, &a.lease, &used)
		t.request = asked
	}
	outcome := t.closeAttempt(err, began)
	t.settle(a.taken, &a.lease.Target.Model, used, err)
	if a.lease.Driver != nil {
		t.registry.Release(&a.lease, &t.claim, registry.Report{
			Outcome: outcome, FirstToken: used.waited, Streamed: t.request.Stream, Result: used.result, RetryAfter: retryAfter(err),
		})
	}
	if err == nil && a.taken.ceiling == 0 {
		t.remember(a.choice, used)
	}
	return err
}

// address completes the target, and holds the request to what the budget can pay for.
func (t *trip) address(a *admission) {
	target := &a.lease.Target
	target.Via, target.Task, target.Stream = t.caller.Via, t.request.Task, t.request.Stream
	if a.choice.Locality != core.Local {
		target.Permit = t.permit(a.choice, new(a.lease))
	}
	if a.taken.ceiling > 0 {
		t.request = new(*t.request)
		limit := &t.request.Sampling
		limit.MaxTokens, limit.MaxTokensField = a.taken.ceiling, cmp.Or(limit.MaxTokensField, "max_completion_tokens")
		t.note(core.AnswerCapped)
	}
}

// An admission is what an attempt holds. Its charge must be settled even if it was refused.
// It is large, and is passed by pointer so that each open stream keeps a small stack.
type admission struct {
	choice core.Selection // with the locality that the model now has
	lease  registry.Lease
	taken  charge
	grown  bool
}

var errUncharged = errors.New("the attempt has yet to take its charge")

// acquire admits an attempt. A charge may need the team's database, so it is
// taken while the registry is not locked, and the attempt is then judged again.
func (t *trip) acquire(ctx context.Context, a *admission, atLeast int) (err error) {
	choice := a.choice
	if err := t.screen(choice); err != nil {
		return err
	}
	if err := t.confirm(choice); err != nil {
		return err
	}
	var price *core.Price
	charged := false
	judge := func(view registry.View, provider *core.Provider, model *core.Model) (window int, err error) {
		world, wasLocal := t.world(t.Policy(), view), a.choice.Locality == core.Local
		if charged {
			world.Spend = core.Spend{} // its share is reserved already
		}
		a.choice.Locality = model.Locality
		if err := t.admit(world, a.choice, provider, model); err != nil {
			return 0, err
		}
		if wasLocal && model.Locality != core.Local { // it has been neither ranked nor screened as remote
			return 0, refuseLate(a.choice, core.RemoteNotAllowed, "it was local a moment ago", 0)
		}
		if wait := time.Until(model.RestsUntil); wait > 0 {
			return 0, refuseLate(a.choice, core.RateLimited, "it asked us to wait", wait)
		}
		if !charged && (model.Locality != core.Local || t.setup.providerThrottles[choice.Provider] != nil) {
			price = model.Price
			return 0, errUncharged
		}
		window, a.grown = routing.Window(t.needs, model, atLeast)
		return window, nil
	}
	if a.lease, err = t.registry.Acquire(choice, judge); !errors.Is(err, errUncharged) {
		return err
	}
	if a.taken, err = t.take(ctx, a.choice, price); err != nil {
		return err
	}
	if t.member != nil { // the port may have changed hands while it waited
		t.registry.Identify(ctx, choice.Provider, time.Now())
	}
	charged = true
	a.lease, err = t.registry.Acquire(choice, judge)
	return err
}

// confirm refuses a remote model unless the policy in force is known to be the team's.
func (t *trip) confirm(choice core.Selection) error {
	if choice.Locality == core.Local || t.member.confirm() {
		return nil
	}
	return refuseForOutage(choice, unconfirmed)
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
// seconds. It runs on the transport's goroutine, and changes nothing of the trip.
func (t *trip) permit(choice core.Selection, lease *registry.Lease) func() error {
	return func() error {
		if err := t.confirm(choice); err != nil {
			return err
		}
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
func (t *trip) exchange(ctx context.Context, lease *registry.Lease, used *exchanged) (err error) {
	defer func() {
		if recover() != nil { // the lease and the decision must still be closed
			err = &core.Failure{Outcome: core.OutcomeBadReply, Message: "Signalbox failed on this answer, which is a bug"}
		}
	}()
	body, ignored, err := lease.Driver.Encode(t.request, lease.Target)
	if err != nil {
		return err
	}
	t.disclose(t.request.Hints, ignored)
	t.journal.Record(t.current())

	upstream, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	relay := newRelay(t, stop)
	defer relay.watchdog.Stop()

	result, err := lease.Driver.Send(upstream, body, lease.Target, relay)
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
	*used = exchanged{true, ignored, relay.waited, relay.bytes, result}
	return err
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
