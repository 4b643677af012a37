package datadir

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	"signalbox/core/ledger"
)

func spoolFile(writer string) string { return "unstored-usage-" + writer + ".json" }

// Keep implements ledger.Spool.
func (d Dir) Keep(writer string, batches []ledger.Batch) error {
	name := spoolFile(writer)
	if len(batches) == 0 {
		return d.remove(name)
	}
	text, _ := json.Marshal(batches) // it is all strings and whole numbers
	if err := d.write(name+".partial", string(text)); err != nil {
		return err
	}
	return os.Rename(d.path(name+".partial"), d.path(name))
}

// HandOver gives the store the usage that earlier runs could not.
func (d Dir) HandOver(ctx context.Context, store ledger.Store) error {
	names, _ := fs.Glob(os.DirFS(string(d)), spoolFile("*"))
	for _, name := range names {
		if err := d.handOver(ctx, store, name); err != nil {
			return fmt.Errorf("cannot store the usage in %s: %w", d.path(name), err)
		}
	}
	return nil
}

func (d Dir) handOver(ctx context.Context, store ledger.Store, name string) error {
	text, err := d.read(name)
	if err != nil {
		return err
	}
	var batches []ledger.Batch
	if err := json.Unmarshal([]byte(text), &batches); err != nil {
		return err
	}
	for _, batch := range batches {
		if err := store.Add(ctx, batch); err != nil {
			return err
		}
	}
	return d.remove(name)
}
