package registry

import (
	"context"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/notify"
)

// stagger keeps turns that are let go together in their order. They have a load to wait for anyway.
const stagger = 5 * time.Millisecond

// A Claim is a request's place in a provider's queue, from the moment that it
// is chosen until its attempt ends. The zero Claim holds nothing.
type Claim struct {
	member *member
	turn   *core.Turn
	hold   <-chan struct{}
	// previous is the turn that this one follows, and sequel what that had before.
	previous *core.Turn
	sequel   core.Sequel
}

// On reports whether the claim is on that model.
func (c *Claim) On(choice core.Selection) bool {
	return c.turn != nil && c.member.Name == choice.Provider && c.turn.Track.Model == choice.Model
}

// Held reports whether the attempt should wait for its turn here, and not at the provider.
func (c *Claim) Held() bool { return c.hold != nil }

// Await waits out a hold. One that lasts far longer than was expected is given up, and the provider has its say.
func (r *Registry) Await(ctx context.Context, claim *Claim, limit time.Duration) {
	select {
	case <-claim.hold:
	case <-ctx.Done():
	case <-time.After(min(limit, 4*claim.turn.FirstToken)):
	}
	r.mu.Lock()
	letGo(claim.turn)
	ahead := claim.turn.Ahead
	r.mu.Unlock()
	notify.Sleep(ctx, time.Duration(ahead)*stagger)
}

// Choose gives up the claim, calls choose while nothing can change, and claims the model that it returns, if that exists.
func (r *Registry) Choose(claim *Claim, needs *core.Needs, choose func(View) (core.Selection, core.Outlook)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if claim.turn != nil {
		r.drop(claim, time.Now())
	}
	view := r.view(needs)
	choice, outlook := choose(view)
	m, model := r.locate(choice)
	if model == nil {
		return
	}
	if model.Track == nil {
		model.Track = core.NewTrack(&m.state, model)
	}
	turn := &core.Turn{Outlook: outlook, Track: model.Track, Prefix: needs.Prefix, Thread: needs.Thread, Started: view.Now}
	*claim = Claim{member: m, turn: turn}
	claim.hold = m.enqueue(model, turn)
	if len(turn.Prefix) > 0 {
		claim.follow(view.Previous)
		r.conversations.remember(turn)
	}
}

// follow makes the claim's turn the sequel of an earlier one, unless all they share is an agent's session.
func (c *Claim) follow(previous *core.Turn) {
	if previous == nil {
		return
	}
	extends := c.turn.Prefix.Extends(previous.Prefix)
	if !extends && c.turn.Thread.Answers == 0 {
		return
	}
	c.previous, c.sequel = previous, previous.Sequel
	if extends && previous.Track == c.turn.Track {
		previous.Sequel = core.InPlace
	} else {
		previous.Sequel = max(previous.Sequel, core.Elsewhere)
	}
}

// Drop gives up a claim. It is safe to repeat.
func (r *Registry) Drop(claim *Claim) {
	if claim.turn != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.drop(claim, time.Now())
	}
}

// drop ends a claim. Unless its turn was served, it leaves no trace.
func (r *Registry) drop(claim *Claim, now time.Time) {
	turn := claim.turn
	if turn == nil {
		return
	}
	claim.member.dequeue(turn, now)
	if !turn.Ended.IsZero() {
		r.conversations.supersede(claim.previous)
	} else if r.conversations.retract(turn, claim.previous); claim.previous != nil {
		claim.previous.Sequel = claim.sequel
	}
	*claim = Claim{}
}

// served notes what a turn has left behind: its model loaded, and its prompt in the cache.
func (m *member) served(model *core.Model, turn *core.Turn, now time.Time) {
	track := turn.Track
	if model.Locality == core.Local && (turn.Loads || !model.Loaded) {
		for i := range m.state.Models {
			if other := &m.state.Models[i]; slices.Contains(turn.Evicts, other.ID) {
				other.Loaded = false
			}
		}
		model.Loaded, model.LastUsed = true, now
		track.Kept = slices.DeleteFunc(track.Kept, func(kept *core.Turn) bool { return !kept.Ended.After(turn.Started) })
		m.probeIfNearby() // to learn its window, and what it has really evicted
	}
	turn.Ended, turn.Evicts = now, nil
	track.Kept = slices.DeleteFunc(track.Kept, func(kept *core.Turn) bool { return kept.Sequel == core.InPlace })
	if len(turn.Prefix) > 0 {
		track.Kept = append(slices.Delete(track.Kept, 0, max(len(track.Kept)+1-core.PromptsTracked, 0)), turn)
	}
}
