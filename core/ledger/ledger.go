// Package ledger totals usage and spend, and holds the budget. It answers from memory and stores
// behind, so no request waits for the database, but to reserve a part of a team's budget.
package ledger

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"signalbox/core"
	"signalbox/core/notify"
)

// Books are where a ledger keeps its figures. Each may be nil.
type Books struct {
	Store Store
	Spool Spool
	Team  Team
}

// A Ledger is safe for concurrent use.
type Ledger struct {
	books Books
	spent chan struct{}
	// visit keeps sending from being replaced while the team's totals are read, which may be from before it was stored.
	visit *semaphore.Weighted

	mu           sync.Mutex
	day          string
	dayEnds      time.Time
	today, month core.Tally
	reserved     core.Nanos
	sending      Batch // the last one made
	sent         int   // the number of the last that is known to be stored; only Run uses it
	pending      map[core.Account]core.Tally
}

// Open reads this month's spend from the store.
func Open(ctx context.Context, books Books) (*Ledger, error) {
	l := &Ledger{
		books: books, spent: make(chan struct{}, 1), visit: semaphore.NewWeighted(1),
		sending: Batch{Writer: core.NewID("")}, pending: map[core.Account]core.Tally{},
	}
	l.turnDay(time.Now())
	if books.Store == nil {
		return l, nil
	}
	stored, err := books.Store.Since(ctx, monthOf(l.day)+"-01")
	for _, tally := range stored {
		l.count(tally)
	}
	return l, err
}

func monthOf(day string) string { return day[:min(len(day), len("2006-01"))] }

func (l *Ledger) count(tally core.Tally) {
	if monthOf(tally.Day) == monthOf(l.day) {
		l.month.Add(tally)
	}
	if tally.Day == l.day {
		l.today.Add(tally)
	}
}

func (l *Ledger) turnDay(now time.Time) {
	if !now.Before(l.dayEnds) {
		l.setDay(now)
	}
}

func (l *Ledger) setDay(now time.Time) {
	day := now.Format(time.DateOnly)
	if monthOf(day) != monthOf(l.day) {
		l.month = core.Tally{}
	}
	l.day, l.today = day, core.Tally{}
	l.dayEnds = time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
}

// Spend says how a budget stands. What is reserved for requests under way here counts against it.
func (l *Ledger) Spend(budget core.Budget) core.Spend {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turnDay(time.Now())
	spend := core.Spend{Budget: budget, Today: l.today.Cost.USD(), ThisMonth: l.month.Cost.USD(), Unpriced: l.month.Unpriced}
	check := func(name string, limit *float64, spent core.Nanos) {
		switch {
		case limit == nil:
		case spent >= core.FromUSD(*limit):
			spend.Exhausted = "the " + name + " budget is spent"
		case spent+l.reserved >= core.FromUSD(*limit) && spend.Exhausted == "":
			spend.Exhausted = "the rest of the " + name + " budget is reserved for requests under way; try again once they end"
		}
	}
	check("daily", budget.Daily, l.today.Cost)
	check("monthly", budget.Monthly, l.month.Cost)
	return spend
}

// unspent is what a budget has, before reservations.
func (l *Ledger) unspent(budget core.Budget) core.Nanos {
	left := core.Nanos(math.MaxInt64)
	if budget.Daily != nil {
		left = core.FromUSD(*budget.Daily) - l.today.Cost
	}
	if budget.Monthly != nil {
		left = min(left, core.FromUSD(*budget.Monthly)-l.month.Cost)
	}
	return left
}

// Reserve sets aside what choose takes of what is left, in one step, so that no two attempts both get
// the last of a budget. The amount must be settled, even after an error, which only a team can cause.
func (l *Ledger) Reserve(ctx context.Context, budget core.Budget, choose func(left core.Nanos) core.Nanos) (amount core.Nanos, err error) {
	reserve := func(heldElsewhere core.Nanos) {
		amount = choose(max(l.unspent(budget)-l.reserved-heldElsewhere, 0))
		l.reserved += amount
	}
	if l.books.Team != nil && budget.Capped() {
		err = l.balance(ctx, reserve)
		return amount, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	reserve(0)
	return amount, nil
}

// Settle frees a reservation, and enters what the attempt really used, if anything. It fills in the day.
func (l *Ledger) Settle(reserved core.Nanos, used core.Tally, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reserved -= reserved
	if used.Cost > 0 || reserved > 0 && l.books.Team != nil {
		notify.Poke(l.spent)
	}
	if used.Requests == 0 {
		return
	}
	l.turnDay(now)
	used.Day = l.day
	l.count(used)
	if l.books.Store != nil {
		l.hold(used)
	}
}
