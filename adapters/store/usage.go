package store

import (
	"context"
	"database/sql"

	"signalbox/core"
)

// Add sums the tallies into the totals, in one transaction.
func (s *Store) Add(ctx context.Context, tallies []core.Tally) error {
	return s.transact(ctx, writing, func(tx transaction) error {
		for _, t := range tallies {
			if err := tx.exec(`
				INSERT INTO usage_totals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
				ON CONFLICT (day, provider, model, locality, key_name) DO UPDATE SET
					requests = usage_totals.requests + excluded.requests,
					input_tokens = usage_totals.input_tokens + excluded.input_tokens,
					output_tokens = usage_totals.output_tokens + excluded.output_tokens,
					cost_nanos = usage_totals.cost_nanos + excluded.cost_nanos,
					unpriced = usage_totals.unpriced + excluded.unpriced`,
				t.Day, t.Provider, t.Model, string(t.Locality), t.Key, t.Requests, t.InputTokens, t.OutputTokens, int64(t.Cost), t.Unpriced); err != nil {
				return err
			}
		}
		return nil
	})
}

// Since returns the totals from a day on, oldest first.
func (s *Store) Since(ctx context.Context, day string) (tallies []core.Tally, err error) {
	err = s.transact(ctx, reading, func(tx transaction) error {
		tallies, err = collect(tx, func(rows *sql.Rows, t *core.Tally) error {
			return rows.Scan(&t.Day, &t.Provider, &t.Model, &t.Locality, &t.Key, &t.Requests, &t.InputTokens, &t.OutputTokens, &t.Cost, &t.Unpriced)
		}, `SELECT day, provider, model, locality, key_name, requests, input_tokens, output_tokens, cost_nanos, unpriced
			FROM usage_totals WHERE day >= $1 ORDER BY day, provider, model, key_name`, day)
		return err
	})
	return tallies, err
}
