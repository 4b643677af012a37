package ledger

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"signalbox/core"
)

type flakyStore struct {
	full  atomic.Bool
	total atomic.Int64
}

func (s *flakyStore) Add(_ context.Context, batch Batch) error {
	if s.full.Load() {
		return errors.New("full")
	}
	for _, tally := range batch.Tallies {
		s.total.Add(int64(tally.Cost))
	}
	return nil
}

func (*flakyStore) Since(context.Context, string) ([]core.Tally, error) { return nil, nil }

// deafStore takes each batch once, as a real one does, but may fail to say so.
type deafStore struct {
	flakyStore
	last    int
	spooled atomic.Pointer[[]Batch]
}

func (s *deafStore) Add(_ context.Context, batch Batch) error {
	for _, tally := range batch.Tallies {
		if batch.Number > s.last {
			s.total.Add(int64(tally.Cost))
		}
	}
	s.last = max(s.last, batch.Number)
	return s.flakyStore.Add(context.Background(), Batch{})
}

func (s *deafStore) Keep(_ string, batches []Batch) error {
	s.spooled.Store(&batches)
	return nil
}

func TestSpendThatWasStoredUnheardCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(deafStore)
		store.full.Store(true)
		l, _ := Open(t.Context(), Books{Store: store, Spool: store})
		go l.Run(t.Context(), func(error) {})
		for range 3 {
			l.Settle(0, core.Tally{Requests: 1, Cost: 1}, time.Now())
			time.Sleep(time.Minute)
		}
		if spooled := *store.spooled.Load(); spooled[0].Tallies[0].Cost != 1 || spooled[1].Tallies[0].Cost != 2 {
			t.Errorf("the spool has %+v", spooled)
		}
		store.full.Store(false)
		time.Sleep(time.Minute)
		if total, spooled := store.total.Load(), *store.spooled.Load(); total != 3 || len(spooled) > 0 {
			t.Errorf("%d is stored, and the spool has %+v", total, spooled)
		}
	})
}

func TestBudgetsRenewAndSpendOutlastsAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock starts with January 2000
		time.Sleep(36 * time.Hour)
		store := new(flakyStore)
		store.full.Store(true)
		l, _ := Open(t.Context(), Books{Store: store})
		ctx, stop := context.WithCancel(t.Context())
		go l.Run(ctx, func(error) {})
		spend := func() { l.Settle(0, core.Tally{Requests: 1, Cost: core.FromUSD(1)}, time.Now()) }
		expect := func(want string) {
			t.Helper()
			if got := l.Spend(core.Budget{Daily: new(1.0), Monthly: new(2.0)}).Exhausted; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}

		spend()
		time.Sleep(time.Minute)
		store.full.Store(false)
		stop()
		synctest.Wait()
		if got := core.Nanos(store.total.Load()).USD(); got != 1 {
			t.Errorf("stored $%v", got)
		}

		expect("the daily budget is spent")
		time.Sleep(24 * time.Hour)
		expect("")
		spend()
		time.Sleep(24 * time.Hour)
		expect("the monthly budget is spent")
		time.Sleep(30 * 24 * time.Hour)
		expect("")
	})
}
