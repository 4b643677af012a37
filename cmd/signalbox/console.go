package main

import (
	"context"
	"errors"
	"os"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"signalbox/adapters/controlclient"
	"signalbox/core"
	"signalbox/core/engine"
	"signalbox/tui"
)

func hasTerminal() bool { return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) }

// runConsole runs the proxy with the console, or without one if there is no terminal.
func runConsole(cmd *cobra.Command, f *flags) error {
	if !hasTerminal() {
		return serve(cmd, f)
	}
	settings, look, err := f.settingsAndLook()
	if err != nil {
		return err
	}
	a, err := start(settings, f.data(), outputs{})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	defer a.finish(cmd.ErrOrStderr())
	defer a.follow(ctx, f, settings, func() {
		if !hasTerminal() { // then the hang-up was its own, not a request to reload
			stop()
		}
	})()

	if err := show(ctx, tui.Options{Source: inProcess{a.engine}, Rooms: a.rooms, Address: a.location(), Look: look}); err != nil {
		tell(cmd.ErrOrStderr(), "the console failed (%v); the proxy carries on at %s/v1 until Ctrl+C, and `signalbox attach` opens another", err, withScheme(a.location()))
		return a.wait(ctx)
	}
	return nil
}

func show(ctx context.Context, options tui.Options) error {
	options.Input, options.Output = os.Stdin, os.Stdout
	allowedGarbage.Store(consoleGarbage)
	return tui.Run(ctx, options)
}

// attach opens the console of a Signalbox that is running elsewhere.
func attach(cmd *cobra.Command, f *flags, args []string) error {
	if !hasTerminal() {
		return misuse{errors.New("attach needs a terminal; without one, use `signalbox status`")}
	}
	peer, err := f.peer(args...)
	if err != nil {
		return err
	}
	look, err := f.look(peer.settings.Console)
	if err != nil {
		return err
	}
	if _, err := ask(cmd, peer.Policy); err != nil {
		return err
	}
	return show(cmd.Context(), tui.Options{Source: attached{peer, f}, Rooms: peer.Rooms(), Address: peer.Address(), Look: look, Attached: true})
}

// attached is a peer as a console's source.
type attached struct {
	peer
	flags *flags
}

func (a attached) SetPolicy(ctx context.Context, policy core.Policy) (core.PolicyState, error) {
	state, err := a.Client.SetPolicy(ctx, policy)
	if policy == core.LocalOnly && errors.Is(err, controlclient.ErrNotRunning) && a.nearby {
		err = lockForNextStart(a.flags, err)
	}
	return state, err
}

// inProcess is the engine as a console's source.
type inProcess struct{ *engine.Engine }

func (s inProcess) SetPolicy(_ context.Context, policy core.Policy) (core.PolicyState, error) {
	err := s.Engine.SetPolicy(policy)
	return s.Policy(), err
}

func (s inProcess) Preview(_ context.Context, policy core.Policy) (core.Preview, error) {
	return s.Engine.Preview(policy), nil
}

func (s inProcess) Do(_ context.Context, command core.Command) (core.PolicyState, error) {
	if problem := s.Engine.Do(command); problem != nil {
		return s.Policy(), problem
	}
	return s.Policy(), nil
}

func (s inProcess) Captured(_ context.Context, id string) (core.Capture, error) {
	capture, problem := s.Engine.Captured(id)
	if problem != nil {
		return capture, problem
	}
	return capture, nil
}
