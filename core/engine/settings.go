package engine

import (
	"context"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/cache"
	"signalbox/core/registry"
	"signalbox/core/routing"
	"signalbox/core/throttle"
)

// Settings are what a reload can change.
type Settings struct {
	Providers []registry.Spec
	Rules     routing.Rules
	Policy    core.Policy
	Limits    Limits
	Keys      []core.Key
	Budget    core.Budget
	Cache     cache.Settings
	// Scan names the kinds of credential in a text. If nil, nothing is looked for.
	Scan func([]byte) []string
	// KeepSensitiveLocal turns a finding of Scan from a note into a bar.
	KeepSensitiveLocal bool
	// Capture switches capture on for so long, from the moment that it is first set.
	Capture time.Duration
}

// Limits bound how long a provider may keep a request waiting, and how much it may make us hold.
type Limits struct {
	FirstToken  time.Duration
	Silence     time.Duration // within a stream
	WholeAnswer time.Duration // for an answer that is not streamed
	HeldBytes   int           // of an answer that the client has yet to see
}

// A setup is the settings, with the state that lasts as long as they do. It is read-only.
type setup struct {
	Settings
	cache                           *cache.Cache
	keyThrottles, providerThrottles map[string]*throttle.Throttle
}

func (e *Engine) newSetup(settings Settings, old *setup) *setup {
	s := &setup{
		Settings: settings, cache: cache.For(settings.Cache, old.cache),
		keyThrottles: map[string]*throttle.Throttle{}, providerThrottles: map[string]*throttle.Throttle{},
	}
	for _, key := range settings.Keys {
		s.keyThrottles[key.Name] = throttle.For("key "+key.Name, key.Rates, e.member.limits(), old.keyThrottles[key.Name])
	}
	for _, provider := range settings.Providers {
		s.providerThrottles[provider.Name] = throttle.For("provider "+provider.Name, provider.Rates, e.member.limits(), old.providerThrottles[provider.Name])
	}
	return s
}

// followLimits keeps each throttle in step with the team's.
func (s *setup) followLimits(sightings []throttle.Sighting) {
	for _, throttles := range []map[string]*throttle.Throttle{s.keyThrottles, s.providerThrottles} {
		for _, limit := range throttles {
			limit.Follow(sightings)
		}
	}
}

// Reload takes new settings. Requests under way carry on, and their later attempts obey the
// new rules. It calls tightened once every new restriction holds. One reload must end before the next begins.
func (e *Engine) Reload(ctx context.Context, settings Settings, tightened func()) {
	old := e.setup.Load()
	if e.member != nil { // the config gave only its first value
		settings.Policy = old.Policy
	}
	fresh := e.newSetup(settings, old)
	e.tighten(old, fresh)
	tightened()
	// New providers are probed first: a local one that seemed empty would send prompts remote.
	roster := e.registry.Prepare(ctx, e.member.bind(settings.Providers))
	if slices.ContainsFunc(old.Providers, func(spec registry.Spec) bool { return !roster.Keeps(spec.Name) }) {
		defer fresh.cache.Clear() // a name may now be another server's
	}

	e.switching.Lock()
	defer e.switching.Unlock()
	state := e.Policy()
	if settings.Policy != old.Policy && settings.Policy != core.LocalOnly {
		if state.Previous = settings.Policy; !state.Locked {
			state.Policy = settings.Policy
		}
	}
	// What was granted for this run was granted to a provider as it then was.
	grants := slices.DeleteFunc(slices.Clone(state.AllowRemote), func(rule core.AllowRule) bool { return !rule.ThisRun || !roster.Keeps(rule.Provider) })
	state.AllowRemote = append(append([]core.AllowRule{}, settings.Rules.Allow...), grants...)
	if settings.Capture != old.Capture {
		e.switchCapture(&state, settings.Capture)
	}
	e.registry.Install(roster, func() {
		e.setup.Store(fresh)
		e.policy.Store(&state)
	})
	e.apply(state)
}

// tighten applies all of a reload that need not wait for its providers, and nothing that would loosen the policy.
func (e *Engine) tighten(old, fresh *setup) {
	interim := *fresh
	interim.Rules = old.Rules
	e.setup.Store(&interim)
	e.amendPolicy(func(state *core.PolicyState) {
		if fresh.Policy != old.Policy && (fresh.Policy == core.LocalOnly || state.Policy == core.LocalPreferred) {
			state.Policy = fresh.Policy
		}
		state.AllowRemote = slices.DeleteFunc(slices.Clone(state.AllowRemote), func(rule core.AllowRule) bool {
			return !rule.ThisRun && !slices.ContainsFunc(fresh.Rules.Allow, func(kept core.AllowRule) bool {
				return kept.Provider == rule.Provider && slices.Equal(kept.Models, rule.Models)
			})
		})
	})
}

// switchCapture starts capture for a span, or with 0 ends it. The caller holds e.switching.
func (e *Engine) switchCapture(state *core.PolicyState, span time.Duration) {
	if e.captureTimer != nil {
		e.captureTimer.Stop()
	}
	e.captures.Switch(span > 0)
	if state.CaptureUntil = (time.Time{}); span > 0 {
		state.CaptureUntil = time.Now().Add(span).Round(0)
		e.captureTimer = time.AfterFunc(span, func() { _ = e.Do(core.Command{Action: core.ActionStopCapture}) })
	}
}

// Captured returns a request's prompt and reply, if they are held.
func (e *Engine) Captured(id string) (core.Capture, *core.Error) {
	if capture, held := e.captures.Get(id); held && e.Policy().Capturing(time.Now()) {
		return capture, nil
	}
	return core.Capture{}, core.Errorf(core.CodeNotFound, "That request was not captured, or its capture has been erased.")
}
