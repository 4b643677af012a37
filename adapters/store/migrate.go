package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A migration is one file for both databases or, where they must differ, NAME.sqlite.sql and NAME.postgres.sql.
//
//go:embed migrations/*.sql
var migrations embed.FS

var errNewer = errors.New("it was written by a newer Signalbox, and is left untouched; upgrade")

// migrate applies each missing migration in a transaction of its own, if beforeUpgrade has no objection.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, beforeUpgrade func(version int64) error) error {
	files, _ := fs.Sub(migrations, "migrations")
	foreign := "*.postgres.sql"
	if dialect == goose.DialectPostgres {
		foreign = "*.sqlite.sql"
	}
	excluded, _ := fs.Glob(files, foreign)
	provider, err := goose.NewProvider(dialect, db, files, goose.WithExcludeNames(excluded))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil || stored == known:
		return err
	case stored > known:
		return errNewer
	case stored > 0:
		if err := beforeUpgrade(stored); err != nil {
			return fmt.Errorf("it is left at version %d, since %w", stored, err)
		}
	}
	_, err = provider.Up(ctx)
	return err
}
