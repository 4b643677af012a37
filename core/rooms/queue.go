package rooms

import (
	"context"
	"slices"
	"sync"
	"time"

	"signalbox/core"
	"signalbox/core/engine"
)

// stillWanted is less than a server keeps an idle model for, so one that is gone sooner has been evicted.
const stillWanted = 4 * time.Minute

// A queue has models take turns on a machine that cannot hold them together.
// No server says how much it can hold, so that is learned from what it evicts.
type queue struct {
	mu      sync.Mutex
	tooMuch map[string]int64 // by provider: the least total of sizes at which it has evicted a model
	tickets []*ticket        // in order of turn
}

// A ticket is a turn's place on a machine.
type ticket struct {
	provider string
	model    core.Model
	after    []*ticket // those that must end first
	ended    chan struct{}
}

// learn notes each machine's evictions, and forgets a limit that it has since been seen to exceed.
func (q *queue) learn(providers []core.Provider, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tooMuch == nil {
		q.tooMuch = map[string]int64{}
	}
	for _, p := range providers {
		var held int64
		var loaded int
		var lastUsed time.Time
		for _, model := range p.Models {
			if model.Loaded && model.Locality == core.Local {
				if held, loaded = held+model.Size, loaded+1; model.LastUsed.After(lastUsed) {
					lastUsed = model.LastUsed
				}
			}
		}
		if limit, known := q.tooMuch[p.Name]; known && loaded > 1 && held >= limit {
			delete(q.tooMuch, p.Name)
		}
		for _, model := range p.Models {
			evicted := p.Engine != "" && model.Locality == core.Local && !model.Loaded && now.Sub(model.LastUsed) < stillWanted && lastUsed.After(model.LastUsed)
			if limit, known := q.tooMuch[p.Name]; evicted && (!known || held+model.Size < limit) {
				q.tooMuch[p.Name] = held + model.Size
			}
		}
	}
}

// join gives each turn its ticket. Loaded models go first, before another can push them out.
func (q *queue) join(e *engine.Engine, turns []*turn) {
	providers := e.Providers()
	q.learn(providers, time.Now())
	for _, t := range turns {
		t.ticket = &ticket{ended: make(chan struct{})}
		choice := e.Plan(&core.Needs{Model: t.member.Model, Policies: t.policies, Capabilities: core.CanChat}).First()
		at := slices.IndexFunc(providers, func(p core.Provider) bool { return choice != nil && p.Name == choice.Provider })
		if at >= 0 && choice.Locality == core.Local {
			if model, exists := providers[at].Model(choice.Model); exists {
				t.ticket.provider, t.ticket.model = choice.Provider, *model
			}
		}
	}
	for _, loaded := range []bool{true, false} {
		for _, t := range turns {
			if t.ticket.model.Loaded == loaded {
				q.add(t.ticket)
			}
		}
	}
}

// add lets the ticket run beside as many of the latest as there is room for, and after the rest.
func (q *queue) add(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	limit, known := q.tooMuch[t.provider]
	beside, total := []string{t.model.ID}, t.model.Size
	for _, other := range slices.Backward(q.tickets) {
		switch {
		case !known || other.provider != t.provider || slices.Contains(beside, other.model.ID):
		case total+other.model.Size < limit:
			beside, total = append(beside, other.model.ID), total+other.model.Size
		default:
			t.after = append(t.after, other)
		}
	}
	q.tickets = append(q.tickets, t)
}

func (q *queue) leave(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tickets, t.after = slices.DeleteFunc(q.tickets, func(other *ticket) bool { return other == t }), nil
	close(t.ended)
}

// wait returns when it is the ticket's turn, or ctx has ended. It tells which model it waits for, and at last none.
func (t *ticket) wait(ctx context.Context, tell func(model string)) {
	for _, other := range slices.Backward(t.after) {
		tell(other.model.ID)
		select {
		case <-other.ended:
		case <-ctx.Done():
		}
	}
	tell("")
}
