package engine

import (
	"fmt"
	"slices"

	"signalbox/core"
	"signalbox/core/registry"
	"signalbox/core/routing"
)

// previewed is how many recent requests a preview replays.
const previewed = 200

// A Latch remembers, across restarts and crashes, that the user switched to local_only.
type Latch interface {
	Closed() (bool, error)
	Set(closed bool) error
}

func (e *Engine) startPolicy(settings Settings) error {
	e.switching.Lock()
	defer e.switching.Unlock()
	configured, allow := settings.Policy, settings.Rules.Allow
	locked, err := e.latch.Closed()
	if err != nil {
		return fmt.Errorf("cannot tell whether local_only is locked: %w", err)
	}
	state := core.PolicyState{Policy: configured, Previous: configured, Locked: locked, AllowRemote: append([]core.AllowRule{}, allow...)}
	if configured == core.LocalOnly {
		state.Previous = core.LocalPreferred
	}
	if locked {
		state.Policy = core.LocalOnly
	}
	e.switchCapture(&state, settings.Capture)
	e.apply(state)
	return nil
}

func (e *Engine) apply(state core.PolicyState) {
	e.revision++
	state.Revision = e.revision
	e.policy.Store(&state)
	e.registry.SetLocalOnly(state.Policy == core.LocalOnly)
	e.changed.Raise()
}

// Policy returns the policy in force.
func (e *Engine) Policy() core.PolicyState { return *e.policy.Load() }

// SetPolicy switches the policy, for every attempt not yet sent. A switch to
// local_only holds even when the error says that it could not be stored.
func (e *Engine) SetPolicy(policy core.Policy) error {
	if e.member != nil {
		return e.member.setPolicy(policy)
	}
	e.switching.Lock()
	defer e.switching.Unlock()

	state := e.Policy()
	state.Policy = policy
	if policy == core.LocalOnly {
		e.apply(state)
		if err := e.latch.Set(true); err != nil {
			return fmt.Errorf("local_only is on, but will not outlast a restart: %w", err)
		}
		state.Locked = true
	} else {
		// Otherwise a lock could only be that of another Signalbox with the same data folder.
		if e.Policy().Policy == core.LocalOnly {
			if err := e.latch.Set(false); err != nil {
				return fmt.Errorf("the policy is unchanged, since local_only could not be unlocked: %w", err)
			}
		}
		state.Previous, state.Locked = policy, false
	}
	e.apply(state)
	return nil
}

// Preview replays recent requests under another policy, on the providers as they are now.
func (e *Engine) Preview(policy core.Policy) core.Preview {
	preview := core.Preview{Policy: policy, Reroutes: []core.Reroute{}}
	current := e.Policy()
	other := current
	other.Policy = policy
	for _, decision := range slices.Backward(e.journal.Recent()) {
		if decision.Needs == nil {
			continue
		}
		var before, plan routing.Plan
		e.registry.View(decision.Needs, func(view registry.View) { // at one moment, or the waits alone could differ
			before, plan = routing.Route(decision.Needs, e.world(current, view)), routing.Route(decision.Needs, e.world(other, view))
		})
		from, to := before.First(), plan.First()
		if to != nil && to.Locality == core.Remote {
			preview.Remote++
		} else if slices.ContainsFunc(plan.Candidates, func(c core.Candidate) bool { return c.Eligible && c.Locality == core.Remote }) {
			preview.Fallbacks++
		}
		if (from == nil) != (to == nil) || from != nil && *from != *to {
			preview.Reroutes = append(preview.Reroutes, core.Reroute{
				ID: decision.ID, Client: decision.Client, RequestedModel: decision.RequestedModel, From: from, To: to,
			})
		}
		if preview.Requests++; preview.Requests == previewed {
			break
		}
	}
	return preview
}
