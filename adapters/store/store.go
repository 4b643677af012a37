// Package store keeps usage totals and rooms in SQLite. Several processes may share one file.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// settings overwrite what is deleted. With the default journal, which is removed at each commit, no copy stays behind.
const settings = "_pragma=busy_timeout(4000)&_pragma=secure_delete(1)&_pragma=temp_store(memory)&_txlock=immediate"

// A Store is safe for concurrent use.
type Store struct {
	db      *sql.DB
	writers *writers
}

// Open opens the database, or makes it private to the user, and applies the migrations that it lacks.
func Open(ctx context.Context, path string) (*Store, error) {
	if err := createPrivate(path); err != nil { // SQLite gives its other files the same mode
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// InMemory opens a database that leaves no trace.
func InMemory(ctx context.Context) (*Store, error) { return open(ctx, "") }

func open(ctx context.Context, path string) (*Store, error) {
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings}
	if path == "" {
		address.Opaque = ":memory:"
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db, newWriters(path)}
	if err := s.writers.alone(ctx, func() error { return migrate(ctx, db, path) }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.writers.resign()) }

// A transaction is the store for the length of one call.
type transaction struct {
	ctx     context.Context //nolint:containedctx // it is that of the call
	tx      *sql.Tx
	writers *writers
}

type access bool

const reading, writing access = true, false

func (s *Store) transact(ctx context.Context, mode access, work func(transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Cancelling a transaction drops its connection, and with that a database in memory.
	ctx = context.WithoutCancel(ctx)
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: mode == reading})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := work(transaction{ctx, tx, s.writers}); err != nil {
		return err
	}
	return tx.Commit()
}

func (t transaction) exec(statement string, args ...any) error {
	_, err := t.tx.ExecContext(t.ctx, statement, args...)
	return err
}

// collect runs a query, and scans each row into a value. The result is not nil.
func collect[T any](t transaction, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for all = []T{}; rows.Next(); {
		all = append(all, *new(T))
		if err := scan(rows, &all[len(all)-1]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// column scans a row that has one column.
func column[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }
