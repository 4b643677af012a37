package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"signalbox/adapters/controlclient"
	"signalbox/adapters/datadir"
	"signalbox/adapters/store"
	"signalbox/core"
	"signalbox/core/engine"
)

func policyCommand(f *flags) *cobra.Command {
	return f.reporting(&cobra.Command{
		Use: "policy [NAME]", Short: "Show or switch the policy of the running Signalbox", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completePolicy,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if f.policy != "" {
				return misuse{errors.New("--policy is for starting Signalbox; to switch, run `signalbox policy NAME`")}
			}
			var wanted core.Policy
			if len(args) > 0 {
				if wanted, err = core.ParsePolicy(args[0]); err != nil {
					return misuse{err}
				}
			}
			state, err := f.reachPolicy(cmd, wanted)
			switch {
			case wanted == core.LocalOnly && errors.Is(err, controlclient.ErrNotRunning):
				return lockForNextStart(f, err)
			case err != nil:
				return err
			case f.json:
				return printJSON(cmd, state)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), state.Policy)
			return err
		},
	})
}

// reachPolicy switches the policy or, given none, reads it. With no replica nearby it goes to the team's database, since others may be running.
func (f *flags) reachPolicy(cmd *cobra.Command, wanted core.Policy) (core.PolicyState, error) {
	peer, err := f.peer()
	if err != nil {
		return core.PolicyState{}, err
	}
	state, absence := ask(cmd, func(ctx context.Context) (core.PolicyState, error) {
		if wanted == "" {
			return peer.Policy(ctx)
		}
		return peer.SetPolicy(ctx, wanted)
	})
	if peer.named || !errors.Is(absence, controlclient.ErrNotRunning) {
		return state, absence
	}
	url, err := f.database()
	if err == nil && url.Reveal() == "" {
		return state, absence
	}
	if err == nil {
		state, err = ask(cmd, func(ctx context.Context) (core.PolicyState, error) { return f.teamPolicy(ctx, url, wanted) })
	}
	if err != nil {
		return state, fmt.Errorf("%w at %s, and the team's policy is out of reach (%w)", controlclient.ErrNotRunning, peer.Address(), err)
	}
	return state, nil
}

func (f *flags) teamPolicy(ctx context.Context, url core.Secret, wanted core.Policy) (core.PolicyState, error) {
	db, link, err := store.Join(ctx, url, "")
	if err != nil {
		return core.PolicyState{}, err
	}
	defer func() { _ = db.Close() }()
	policy := wanted
	if wanted == "" {
		policy, err = link.Policy(ctx)
	} else if err = engine.SwitchTeam(ctx, link, wanted); err == nil {
		_ = datadir.Dir(f.data()).Set(false) // an earlier lock would undo this at the next start; if it stays, that is only stricter
	}
	settings := f.glance()
	policy = cmp.Or(policy, settings.Policy) // which the first replica to start will propose
	return core.PolicyState{Policy: policy, Locked: policy == core.LocalOnly, Shared: true, AllowRemote: append([]core.AllowRule{}, settings.AllowRemote...)}, err
}

// lockForNextStart still ends in an error: a Signalbox at some other address has not been switched.
func lockForNextStart(f *flags, absence error) error {
	data, err := datadir.Open(f.data())
	if err == nil {
		err = data.Set(true)
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%w; the next to start will be in local_only", absence)
}
