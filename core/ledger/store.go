package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"signalbox/core"
)

const (
	// storeEvery is how soon usage is stored. Spend is stored at once.
	storeEvery = time.Second
	// A batch gets storeTimeout, and tallyTimeout for each of its round trips.
	storeTimeout, tallyTimeout = 2 * time.Second, 100 * time.Millisecond
	// maxPending bounds what is kept while the store fails.
	maxPending = 10_000
)

// A Store keeps the totals.
type Store interface {
	// Add sums all of a batch into the totals, or none. It ignores one that it has had, or whose successor it has.
	Add(context.Context, Batch) error
	// Since returns the totals from a day on.
	Since(ctx context.Context, day string) ([]core.Tally, error)
}

// A Batch is numbered so that it can be sent again: a database that gave no answer may have stored it all the same.
type Batch struct {
	Writer  string
	Number  int // from 1 on
	Tallies []core.Tally
}

// A Spool keeps the batches that the store has not taken, in case this process ends before it does.
type Spool interface {
	// Keep replaces what it has of the writer's.
	Keep(writer string, batches []Batch) error
}

func (l *Ledger) hold(tally core.Tally) {
	sum, known := l.pending[tally.Account]
	if !known && len(l.pending) >= maxPending { // the figures are kept, though not whose they are
		tally.Account = core.Account{Day: tally.Day, Selection: core.Selection{Model: "other", Locality: tally.Locality}}
		sum = l.pending[tally.Account]
	}
	sum.Account = tally.Account
	sum.Add(tally)
	l.pending[tally.Account] = sum
}

// next is the batch that what is pending would make.
func (l *Ledger) next() Batch {
	return Batch{l.sending.Writer, l.sending.Number + 1, slices.Collect(maps.Values(l.pending))}
}

// Run stores what is pending until ctx ends, and once more then. It reports the result of each try.
func (l *Ledger) Run(ctx context.Context, report func(error)) {
	var failed error
	for running := l.books.Store != nil; running; {
		select {
		case <-ctx.Done():
			running = false
		case <-l.spent:
		case <-time.After(storeEvery):
		}
		err := l.flush(context.WithoutCancel(ctx))
		if l.books.Spool != nil && (err != nil || failed != nil) {
			err = errors.Join(err, l.spool(err != nil))
		}
		failed = err
		report(err)
		if l.books.Team != nil && err == nil {
			l.refresh(ctx)
		}
	}
}

func (l *Ledger) flush(ctx context.Context) error {
	if err := l.send(ctx); err != nil { // one that has failed before
		return err
	}
	if err := l.visit.Acquire(ctx, 1); err != nil { // its holders have deadlines
		return err
	}
	l.mu.Lock()
	if len(l.pending) > 0 {
		l.sending = l.next()
		clear(l.pending)
	}
	l.mu.Unlock()
	l.visit.Release(1)
	return l.send(ctx)
}

func (l *Ledger) send(ctx context.Context) (err error) {
	if l.sent < l.sending.Number {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout+time.Duration(len(l.sending.Tallies))*tallyTimeout)
		defer cancel()
		if err = l.books.Store.Add(ctx, l.sending); err == nil {
			l.sent = l.sending.Number
		}
	}
	return err
}

func (l *Ledger) spool(needed bool) error {
	var unstored []Batch
	l.mu.Lock()
	if needed {
		unstored = []Batch{l.sending, l.next()}
	}
	l.mu.Unlock()
	return l.books.Spool.Keep(l.sending.Writer, unstored)
}
