package ledger

import (
	"context"
	"time"

	"signalbox/core"
)

// A Team keeps the budget that replicas share.
type Team interface {
	// Balance calls hold at most once, while no other replica can, and stores what this one now holds of the budget.
	Balance(ctx context.Context, day, writer string, hold func(Balance) core.Nanos) error
}

// A Balance is what the whole team has spent, as far as that is stored.
type Balance struct {
	Today, Month core.Tally
	// LastBatch is the number of the writer's last that those include.
	LastBatch int
	// HeldElsewhere is what other replicas have reserved, or have spent and not yet stored.
	HeldElsewhere core.Nanos
}

// balance takes over the team's figures, lets reserve act on them, and tells the team what is held here.
func (l *Ledger) balance(ctx context.Context, reserve func(heldElsewhere core.Nanos)) error {
	if err := l.visit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.visit.Release(1)
	asked := time.Now()
	return l.books.Team.Balance(ctx, asked.Format(time.DateOnly), l.sending.Writer, func(team Balance) (unstored core.Nanos) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.setDay(asked)
		l.today, l.month = team.Today, team.Month
		l.turnDay(time.Now())
		tallies := l.next().Tallies
		if l.sending.Number > team.LastBatch {
			tallies = append(tallies, l.sending.Tallies...)
		}
		for _, tally := range tallies {
			l.count(tally)
			unstored += tally.Cost
		}
		reserve(team.HeldElsewhere)
		return l.reserved + unstored
	})
}

// refresh learns what the others have spent, and lets go of what has been settled here.
func (l *Ledger) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeEvery)
	defer cancel()
	_ = l.balance(ctx, func(core.Nanos) {}) // the next is a second away
}
