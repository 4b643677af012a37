package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/cache"
	"signalbox/core/registry"
	"signalbox/core/routing"
)

// A Reply takes the outcome of one request, in the client's dialect. A stream
// is Begin, events, and End or Fail; any other reply is Whole or Fail. The
// decision that it is given must not be kept.
type Reply interface {
	Begin(*core.Decision)
	Write(core.Event)
	Flush() error
	End(core.Result) error
	Whole(*core.Decision, *core.Answer, core.Result) error
	Fail(*core.Decision, *core.Error)
	// Status is the HTTP status that the client got; 0 if it got none.
	Status() int
}

// A trip is one request on its way through the engine.
type trip struct {
	*Engine
	record
	setup   *setup // as it was when the request, or its last attempt, began
	caller  core.Caller
	request *core.Request
	needs   *core.Needs
	reply   Reply // nil in a dry run
	claim   registry.Claim

	// identifiedSince is how new a probe must be to vouch for the next attempt's provider.
	identifiedSince time.Time
	plannedUnder    core.Policy
	tokens          int // used, in all attempts
	screened        bool
	digest          *cache.Digest
	answer          *core.Answer // of the last attempt, if it was kept
}

// Chat serves one request, and records its decision.
func (e *Engine) Chat(ctx context.Context, caller core.Caller, request *core.Request, reply Reply) {
	ctx = e.running.add(ctx, caller.RequestID)
	defer e.running.end(caller.RequestID, nil)
	t := e.newTrip(caller, request, reply)
	defer t.registry.Drop(&t.claim) // also after a panic
	pass, err := t.enter()
	if err == nil {
		err = t.route(ctx)
	}
	t.decision.Captured = e.Policy().Capturing(caller.Arrived)
	if t.decision.Captured {
		e.captures.Put(caller.RequestID, request, nil)
	}
	if err == nil {
		err = t.serve(ctx)
	}
	t.registry.Drop(&t.claim)
	pass.End(t.tokens)
	if t.decision.Captured {
		e.captures.Put(caller.RequestID, request, t.answer)
	}
	t.finish(ctx, err)
}

// Refuse answers a request that could not be read, and records that.
func (e *Engine) Refuse(caller core.Caller, problem *core.Error, reply Reply) {
	t := &trip{Engine: e, record: e.newRecord(caller), reply: reply}
	t.finish(context.Background(), problem)
}

// DryRun returns the decision that a request would get. It sends and records
// nothing, and the refusal is nil if the request would be attempted.
func (e *Engine) DryRun(ctx context.Context, caller core.Caller, request *core.Request) (*core.Decision, *core.Error) {
	t := e.newTrip(caller, request, nil)
	err := t.route(ctx)
	if err == nil {
		err = t.rehearse()
	}
	return &t.decision, t.conclude(ctx, err)
}

func (e *Engine) newTrip(caller core.Caller, request *core.Request, reply Reply) *trip {
	needs := request.Needs(caller, e.seed)
	t := &trip{
		Engine: e, record: e.newRecord(caller), setup: e.setup.Load(),
		caller: caller, request: request, needs: &needs, reply: reply, identifiedSince: caller.Arrived,
	}
	t.describe(request, t.needs)
	return t
}

// route settles the candidates. It plans again if the first plan rested on something stale.
func (t *trip) route(ctx context.Context) error {
	if err := t.AwaitReady(ctx); err != nil {
		return err
	}
	plan := t.plan()
	if first := plan.First(); first == nil {
		if code := plan.Refusal.Code; code == core.CodeModelNotFound || code == core.CodeNoProvider {
			t.registry.Refresh(ctx)
			plan = t.plan()
		}
	} else if t.registry.Identify(ctx, first.Provider, t.identifiedSince) {
		plan = t.plan()
	}
	if plan.Refusal != nil {
		return plan.Refusal
	}
	return nil
}

// plan claims the first candidate in the same step that chooses it, so that the next request finds it taken.
func (t *trip) plan() (plan routing.Plan) {
	began := time.Now()
	var policy core.PolicyState
	t.registry.Choose(&t.claim, t.needs, func(view registry.View) (core.Selection, core.Outlook) {
		policy = t.Policy()
		if plan = routing.Route(t.needs, t.world(policy, view)); t.reply == nil || plan.Refusal != nil {
			return core.Selection{}, core.Outlook{}
		}
		return *plan.First(), plan.Outlook
	})
	if policy.Unconfirmed {
		blameOutage(&plan)
	}
	t.plannedUnder, t.decision.Policy, t.decision.Candidates = policy.Policy, plan.Policy, plan.Candidates
	t.decision.Timing.ExpectedMS, t.prefixChanged = plan.Outlook.FirstToken.Round(time.Millisecond).Milliseconds(), plan.PrefixChanged
	t.decision.Timing.RouteUS += time.Since(began).Microseconds()
	return plan
}

// awaitTurn moves the claim to the candidate if it is not there yet, and waits while the claim is held.
func (t *trip) awaitTurn(ctx context.Context, choice core.Selection) {
	if !t.claim.On(choice) {
		t.registry.Choose(&t.claim, t.needs, func(view registry.View) (core.Selection, core.Outlook) {
			outlook := routing.Foresee(t.needs, t.world(t.Policy(), view), choice)
			t.decision.Timing.ExpectedMS = (view.Now.Sub(t.arrived) + outlook.FirstToken).Milliseconds()
			return choice, outlook
		})
	}
	if t.claim.Held() {
		shown := t.current()
		shown.Selected = new(choice)
		t.journal.Record(shown)
		began := time.Now()
		t.registry.Await(ctx, &t.claim, t.setup.Limits.FirstToken)
		t.identifiedSince = time.Now() // a probe made during the wait no longer vouches for the port
		t.decision.Timing.HeldMS += t.identifiedSince.Sub(began).Milliseconds()
	}
}

// serve tries each eligible candidate until one answers, or until failing over would be wrong.
func (t *trip) serve(ctx context.Context) error {
	var worst setback
	var tried []setback
	for _, candidate := range t.decision.Candidates {
		if !candidate.Eligible {
			break
		}
		if slices.ContainsFunc(tried, func(s setback) bool { return s.rulesOut(t, candidate.Selection) }) {
			continue
		}
		if hit, err := t.recall(candidate.Selection); hit {
			return err
		}
		last := setback{Selection: candidate.Selection}
		if last.err = t.attemptWithRoom(ctx, candidate.Selection); last.err == nil {
			return nil
		}
		if ctx.Err() != nil || t.committed || last.final() {
			return last.explain(t)
		}
		if tried = append(tried, last); last.weight() >= worst.weight() {
			worst = last
		}
	}
	return worst.explain(t)
}

// attemptWithRoom attempts a candidate, and makes room after each overflow while there is any to make.
func (t *trip) attemptWithRoom(ctx context.Context, choice core.Selection) error {
	asked := t.request
	defer func() { t.request = asked }()
	for atLeast := 0; ; {
		admitted := admission{choice: choice}
		err := t.attempt(ctx, &admitted, atLeast)
		overflow, failed := errors.AsType[*core.Failure](err)
		if !failed || overflow.Outcome != core.OutcomeOverflow || t.committed {
			return err
		}
		model := &admitted.lease.Target.Model
		window := cmp.Or(admitted.lease.Target.Window, routing.CurrentWindow(model))
		switch left := overflow.Window - overflow.PromptTokens; {
		case model.BaseWindow > 0 && window < model.MaxContext && overflow.PromptTokens <= model.MaxContext:
			atLeast = max(window, overflow.PromptTokens) + 1
		case t.request == asked && overflow.PromptTokens > 0 && left > 0 && left < asked.Sampling.MaxTokens:
			// The server took the ceiling on the answer for a reservation.
			t.request = new(*asked)
			t.request.Sampling.MaxTokens = left
		default:
			if model.BaseWindow > 0 || overflow.Window == 0 {
				overflow.Window = model.MaxContext
			}
			return overflow
		}
	}
}

// finish tells the client of an error, and records the decision.
func (t *trip) finish(ctx context.Context, err error) {
	if problem := t.conclude(ctx, err); problem != nil {
		t.reply.Fail(&t.decision, problem)
	}
	t.decision.HTTPStatus = t.reply.Status()
	decision := t.current()
	if t.observe != nil {
		t.observe(decision)
	}
	t.journal.Record(decision)
}
