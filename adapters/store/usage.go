package store

import (
	"context"

	"signalbox/core"
	"signalbox/core/ledger"
)

// Add implements ledger.Store.
func (s *Store) Add(ctx context.Context, batch ledger.Batch) error {
	return s.transact(ctx, theUsage, func(t transaction) error {
		_, err := t.add(batch)
		return err
	})
}

// add returns how many requests were new to the totals.
func (t transaction) add(batch ledger.Batch) (requests int, err error) {
	fresh, err := collect(t, column[int], `INSERT INTO usage_batches VALUES ($1, $2)
		ON CONFLICT (writer) DO UPDATE SET last_number = excluded.last_number WHERE usage_batches.last_number < excluded.last_number
		RETURNING last_number`, batch.Writer, batch.Number)
	if len(fresh) == 0 {
		return 0, err
	}
	for _, u := range batch.Tallies {
		if err := t.exec(`
			INSERT INTO usage_totals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
			ON CONFLICT (day, provider, model, locality, key_name) DO UPDATE SET
				requests = usage_totals.requests + excluded.requests,
				input_tokens = usage_totals.input_tokens + excluded.input_tokens,
				output_tokens = usage_totals.output_tokens + excluded.output_tokens,
				cost_nanos = usage_totals.cost_nanos + excluded.cost_nanos,
				unpriced = usage_totals.unpriced + excluded.unpriced`,
			u.Day, u.Provider, u.Model, string(u.Locality), u.Key, u.Requests, u.InputTokens, u.OutputTokens, int64(u.Cost), u.Unpriced); err != nil {
			return 0, err
		}
		requests += u.Requests
	}
	return requests, nil
}

// Since returns the totals from a day on, oldest first.
func (s *Store) Since(ctx context.Context, day string) (tallies []core.Tally, err error) {
	err = s.transact(ctx, nothing, func(t transaction) error {
		tallies, err = t.since(day)
		return err
	})
	return tallies, err
}

func (t transaction) since(day string) ([]core.Tally, error) {
	return collect(t, func(r row, u *core.Tally) error {
		return r.scan(&u.Day, &u.Provider, &u.Model, &u.Locality, &u.Key, &u.Requests, &u.InputTokens, &u.OutputTokens, &u.Cost, &u.Unpriced)
	}, `SELECT day, provider, model, locality, key_name, requests, input_tokens, output_tokens, cost_nanos, unpriced
		FROM usage_totals WHERE day >= $1 ORDER BY day, provider, model, key_name`, day)
}
