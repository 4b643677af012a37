package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies each missing migration in a transaction of its own, after a backup of what there was.
func migrate(ctx context.Context, db *sql.DB, path string) error {
	files, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil || stored == known:
		return err
	case stored > known:
		return errors.New("it was written by a newer Signalbox, and is left untouched; upgrade, or use another --data-dir")
	case stored > 0:
		if err := backUp(ctx, db, fmt.Sprintf("%s.v%d.backup", path, stored)); err != nil {
			return fmt.Errorf("it is left at version %d, since it cannot be backed up: %w", stored, err)
		}
	}
	_, err = provider.Up(ctx)
	return err
}

// backUp leaves a whole copy at the path, or none.
func backUp(ctx context.Context, db *sql.DB, path string) error {
	partial := path + ".partial"
	_ = os.Remove(partial) // SQLite writes only into an empty file
	defer func() { _ = os.Remove(partial) }()
	if err := createPrivate(partial); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "VACUUM INTO $1", partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
