package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"signalbox/core"
)

const writerPrefix = "writer-"

// writers tells which of the processes that share a database are alive. Each
// holds a lock on a file of its own, which the system releases however it dies.
type writers struct {
	self   string
	folder string // empty for a database in memory, which nobody shares
	lock   *flock.Flock
}

func newWriters(database string) *writers {
	w := &writers{self: core.NewID(writerPrefix)}
	if database != "" {
		w.folder = database + ".locks"
	}
	w.lock = w.lockOf(w.self)
	return w
}

func (w *writers) lockOf(name string) *flock.Flock {
	return flock.New(filepath.Join(w.folder, filepath.Base(name)))
}

// alone runs start while no other process is starting, and then counts this one as alive.
func (w *writers) alone(ctx context.Context, start func() error) error {
	if w.folder == "" {
		return start()
	}
	if err := os.MkdirAll(w.folder, 0o700); err != nil {
		return err
	}
	starting := w.lockOf("start")
	if _, err := starting.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = starting.Unlock() }()
	if err := start(); err != nil {
		return err
	}
	w.othersAlive() // to clear away the files of the dead
	return w.lock.Lock()
}

func (w *writers) othersAlive() bool {
	names, _ := fs.Glob(os.DirFS(w.folder), writerPrefix+"*")
	return len(slices.DeleteFunc(names, func(name string) bool { return name == w.self || w.dead(name) })) > 0
}

func (w *writers) Self() string { return w.self }

func (w *writers) Dead(_ context.Context, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !w.dead(name) })
}

// dead reports whether another process has gone, and if so removes its file.
func (w *writers) dead(name string) bool {
	lock := w.lockOf(name)
	free, _ := lock.TryRLock() // shared, so that two who ask at once do not take each other for it
	if free {
		_ = errors.Join(lock.Unlock(), os.Remove(lock.Path()))
	}
	return free
}

func (w *writers) resign() error {
	if !w.lock.Locked() {
		return nil
	}
	defer func() { _ = os.Remove(w.lock.Path()) }()
	return w.lock.Unlock()
}
