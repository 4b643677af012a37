package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"signalbox/adapters/config"
)

const (
	// The file is read rather than watched: that sees a rename, a moved link and a new folder alike, on any file system.
	lookEvery = 300 * time.Millisecond
	// shortenedLooks is how long a file that may be half written must stay as it is.
	shortenedLooks = 7
)

// A reloader applies changes to the config file.
type reloader struct {
	*app
	flags   *flags
	started config.Config
	current config.Config
	applied []byte
}

// follow reloads the config when its file changes or at SIGHUP, until stop is called.
func (a *app) follow(ctx context.Context, f *flags, started config.Config, onHangUp func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP) // and for good, so that one cannot end the requests that are finishing
	r := reloader{app: a, flags: f, started: started, current: started, applied: f.file.Text}

	var following sync.WaitGroup
	following.Go(func() {
		seen, judged, steady := r.applied, true, 0
		for {
			asked := false
			select {
			case <-ctx.Done():
				return
			case <-hangUps:
				asked = true
				onHangUp()
			case <-time.After(lookEvery):
			}
			file, err := config.Read(f.namedConfig())
			if steady++; !bytes.Equal(file.Text, seen) {
				seen, judged, steady = file.Text, false, 0
			}
			if asked || !judged && steady > 0 && (!r.mayBeHalfWritten(seen) || steady >= shortenedLooks) {
				if judged = true; err == nil {
					err = r.reload(ctx, file)
				}
				a.engine.Notice("config", explainReload(err))
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
	}
}

func (r *reloader) lostItsEnd(text []byte) bool {
	return len(text) < len(r.applied) && bytes.HasPrefix(r.applied, text)
}

// mayBeHalfWritten reports whether the text has only lost its end, or has lost a safeguard.
func (r *reloader) mayBeHalfWritten(text []byte) bool {
	return r.lostItsEnd(text) ||
		slices.ContainsFunc([]string{"key:", "policy:", "budget:", "keep_local", "locality:"}, func(safeguard string) bool {
			return bytes.Count(text, []byte(safeguard)) < bytes.Count(r.applied, []byte(safeguard))
		})
}

// These follow a reload that did succeed.
var (
	errTeamPolicy   = errors.New("the config was reloaded, but its policy is not the team's; switch that in the console or with `signalbox policy`")
	errNeedsRestart = errors.New("the config was reloaded, but listen, database, replica, history, console and whether there is tls change only at a restart")
)

func explainReload(err error) error {
	if err == nil || errors.Is(err, errNeedsRestart) || errors.Is(err, errTeamPolicy) {
		return err
	}
	return fmt.Errorf("config not reloaded: %w", err)
}

func (r *reloader) reload(ctx context.Context, file config.File) error {
	switch {
	case len(bytes.TrimSpace(file.Text)) == 0 && len(bytes.TrimSpace(r.applied)) > 0:
		return errors.New("the file is empty or gone")
	case r.lostItsEnd(file.Text) && !bytes.HasSuffix(file.Text, []byte("\n")) && r.applied[len(file.Text)] > ' ':
		return errors.New("the file ends within a line, as if half written")
	}
	settings, err := r.flags.settingsIn(config.File{Text: file.Text}) // without its path, the error fits the console
	if err == nil {
		_, err = r.flags.look(settings.Console)
	}
	fixed := needsRestart(r.started, settings)
	if r.started.TLS == nil {
		settings.TLS = nil
	}
	if settings.Listen = r.started.Listen; err == nil {
		err = settings.CheckListen() // of where it really listens
	}
	if err != nil {
		return err
	}
	r.engine.Reload(ctx, r.settingsFor(settings), func() { r.route(settings) })
	r.engine.Notice("safeguards", lostSafeguards(r.current, settings))
	overruled := r.link != nil && settings.Policy != r.current.Policy && settings.Policy != r.engine.Policy().Policy
	r.current, r.applied = settings, file.Text
	switch {
	case overruled:
		return errTeamPolicy
	case fixed:
		return errNeedsRestart
	}
	return nil
}

func needsRestart(started, now config.Config) bool {
	return now.Listen != started.Listen || (now.TLS == nil) != (started.TLS == nil) ||
		now.Database.Reveal() != started.Database.Reveal() || now.Replica != started.Replica ||
		now.HistoryBytes != started.HistoryBytes || !reflect.DeepEqual(now.Console, started.Console)
}

// lostSafeguards names what a reload has switched off, in case that was not meant.
func lostSafeguards(old, fresh config.Config) error {
	var lost []string
	check := func(name string, had, has bool) {
		if had && !has {
			lost = append(lost, name)
		}
	}
	check("the client keys", len(old.Keys) > 0, len(fresh.Keys) > 0)
	check("the daily budget", old.Budget.Daily != nil, fresh.Budget.Daily != nil)
	check("the monthly budget", old.Budget.Monthly != nil, fresh.Budget.Monthly != nil)
	check("keep_local", old.Sensitive == config.SensitiveKeepLocal, fresh.Sensitive == config.SensitiveKeepLocal)
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("the last reload removed %s", strings.Join(lost, " and "))
}
