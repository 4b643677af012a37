// Package throttle limits the requests, tokens and concurrency of a key or a provider, in one process or across a team.
package throttle

import (
	"fmt"
	"sync"
	"time"

	"signalbox/core"
)

// A Throttle is safe for concurrent use. A nil one lets everything through.
type Throttle struct {
	name  string
	rates core.Rates
	team  Team // nil outside team mode

	mu               sync.Mutex
	requests, tokens allowance
	running          int
	apart            bool // it has changed, and the team has not been told
}

// For returns a throttle for the rates: the old one if they are unchanged, so that a reload refills nothing.
// With a team, it shares its limits with every replica's throttle of that name.
func For(name string, rates core.Rates, team Team, old *Throttle) *Throttle {
	switch {
	case rates == core.Rates{}:
		return nil
	case old != nil && old.rates == rates:
		return old
	}
	return &Throttle{name: name, rates: rates, team: team, requests: allowance{perMinute: rates.RequestsPerMinute}, tokens: allowance{perMinute: rates.TokensPerMinute}}
}

// A Refusal says which limit was reached, and when to come back.
type Refusal struct {
	Limit string
	Wait  time.Duration
}

// A Pass is one request's place. It must be ended.
type Pass struct {
	throttle *Throttle
	charged  int
}

// Enter admits a request and charges its estimated tokens, or charges nothing and refuses.
// A prompt above the limit on tokens gets in when the allowance is whole, and leaves a debt.
func (t *Throttle) Enter(tokens int) (Pass, *Refusal) {
	if t == nil {
		return Pass{}, nil
	}
	var refusal *Refusal
	charged := min(max(tokens, 1), t.rates.TokensPerMinute)
	t.amend(func(now time.Time, rest others) {
		forRequest, forTokens := t.requests.waitFor(rest.scale(1), now), t.tokens.waitFor(rest.scale(charged), now)
		switch {
		case forTokens > forRequest:
			refusal = &Refusal{fmt.Sprint(t.rates.TokensPerMinute, " tokens a minute"), forTokens}
		case forRequest > 0:
			refusal = &Refusal{fmt.Sprint(t.rates.RequestsPerMinute, " requests a minute"), forRequest}
		case t.rates.Concurrency > 0 && rest.scale(t.running)+rest.running >= t.rates.Concurrency:
			refusal = &Refusal{fmt.Sprint(t.rates.Concurrency, " at once"), time.Second}
		default:
			t.running += t.place()
			t.requests.charge(rest.scale(1), now)
			t.tokens.charge(rest.scale(charged), now)
		}
	})
	if refusal != nil {
		return Pass{}, refusal
	}
	return Pass{t, charged}, nil
}

// End frees the place, and charges the tokens that were used beyond the estimate.
func (p Pass) End(tokens int) {
	t, more := p.throttle, max(tokens-p.charged, 0)
	if t != nil && (t.rates.Concurrency > 0 || t.rates.TokensPerMinute > 0 && more > 0) {
		t.amend(func(now time.Time, rest others) {
			t.running -= t.place()
			t.tokens.charge(rest.scale(more), now)
		})
	}
}

// place is what a request adds to running, which is counted only under a limit.
func (t *Throttle) place() int { return min(t.rates.Concurrency, 1) }

// Quotas says what is left; nil if there is no throttle.
func (t *Throttle) Quotas() *core.Quotas {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	return &core.Quotas{Requests: t.requests.quota(now), Tokens: t.tokens.quota(now)}
}
