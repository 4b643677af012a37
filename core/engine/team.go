package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"signalbox/core"
	"signalbox/core/ledger"
	"signalbox/core/notify"
	"signalbox/core/registry"
	"signalbox/core/routing"
	"signalbox/core/throttle"
)

const (
	// patience is the longest that a request waits for the team's database, each time that it needs it.
	patience = time.Second
	// A confirmation is good only within patience of being asked for. So once handover has passed since
	// a switch was stored, no replica acts on the old policy, even one that was frozen or cut off.
	handover = patience + 100*time.Millisecond
)

// A Team is what replicas share.
type Team interface {
	ledger.Team
	Amend(ctx context.Context, limit string, change func(throttle.Standing) throttle.Standing) error
	Sightings(context.Context) ([]throttle.Sighting, error)
	Replicas() []string

	// ProposePolicy gives the team its first policy, unless it has one.
	ProposePolicy(context.Context, core.Policy) error
	SetPolicy(context.Context, core.Policy) error
	Policy(context.Context) (core.Policy, error)
	// PolicyNews is raised when the policy may have changed.
	PolicyNews() *notify.Signal
}

// A member is the engine as one replica of a team. The team's policy is in force
// while it can be confirmed, and otherwise local_only. Outside team mode it is nil.
type member struct {
	*Engine
	team Team

	// line lets one exchange about the policy run at a time, so that no answer overtakes a later one.
	line      *semaphore.Weighted
	confirmed time.Time // when the last that succeeded began; guarded by line
	// owed counts the switches to local_only that the team may not have heard of. It is guarded by switching.
	owed  int
	aloof bool // it keeps to local_only whatever the team's policy
}

// join takes the team's policy. A lock in the data folder is a switch that the team has yet to hear of.
// A passing command, which has no name, tells the team neither that nor its config's policy.
func (m *member) join(ctx context.Context) error {
	m.amendPolicy(func(state *core.PolicyState) {
		state.Shared = true
		if m.replica == "" {
			m.aloof = state.Locked
		} else if state.Locked {
			m.owed++
		}
	})
	if m.replica != "" {
		if err := m.team.ProposePolicy(ctx, m.Policy().Policy); err != nil {
			return err
		}
	}
	_ = m.consult("") // if it fails, the replica starts in local_only and says why
	return nil
}

// follow keeps the policy and the limits in step with the team's until ctx ends.
func (m *member) follow(ctx context.Context) {
	news, stop := m.team.PolicyNews().Watch()
	defer stop()
	for {
		if m.consult("") == nil {
			m.followLimits(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-news:
		case <-time.After(patience):
		}
	}
}

func (m *member) followLimits(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if sightings, err := m.team.Sightings(ctx); err == nil { // the next look is a second away
		m.setup.Load().followLimits(sightings)
	}
}

// consult switches the team's policy or, given none, reads it, and puts the result in force here.
func (m *member) consult(switchTo core.Policy) error {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), patience) // not a request's, whose hang-up is no outage
	defer cancel()
	if m.line.Acquire(ctx, 1) != nil {
		return m.lapse(errSlow)
	}
	defer m.line.Release(1)
	if switchTo == "" && m.confirmed.After(asked) { // a crowd needs only one answer
		return nil
	}

	m.switching.Lock()
	began, owed := time.Now(), m.owed
	m.switching.Unlock()
	if switchTo == "" && owed > 0 {
		switchTo = core.LocalOnly
	}
	policy, err := m.exchange(ctx, switchTo)
	if err != nil {
		return m.lapse(err)
	}
	m.confirmed = began
	m.adopt(policy, owed)
	return nil
}

var errSlow = errors.New("the database does not answer in time")

func (m *member) exchange(ctx context.Context, switchTo core.Policy) (core.Policy, error) {
	if switchTo != "" {
		return switchTo, m.team.SetPolicy(ctx, switchTo)
	}
	policy, err := m.team.Policy(ctx)
	if err == nil && !slices.Contains(core.Policies(), policy) {
		err = errors.New("the database holds no policy that this version knows; set one with `signalbox policy`")
	}
	return policy, err
}

// adopt puts the team's policy in force, now that so many owed switches are paid.
func (m *member) adopt(policy core.Policy, paid int) {
	m.switching.Lock()
	defer m.switching.Unlock()
	if m.owed -= paid; m.owed > 0 { // another has come meanwhile
		return
	}
	if paid > 0 {
		_ = m.latch.Set(false) // if it stays, the next start is only stricter
	}
	if m.aloof {
		policy = core.LocalOnly
	}
	m.Notice("team", nil)
	state := m.Policy()
	if locked := policy == core.LocalOnly; state.Policy != policy || state.Locked != locked || state.Unconfirmed {
		state.Policy, state.Locked, state.Unconfirmed = policy, locked, false
		if !locked {
			state.Previous = policy
		}
		m.apply(state)
	}
}

// lapse falls back to local_only, and returns the cause.
func (m *member) lapse(cause error) error {
	m.switching.Lock()
	defer m.switching.Unlock()
	m.Notice("team", fmt.Errorf("acting as local_only, since the team's policy cannot be confirmed: %w", cause))
	if state := m.Policy(); !state.Unconfirmed {
		state.Policy, state.Unconfirmed = core.LocalOnly, true
		m.apply(state)
	}
	return cause
}

// setPolicy returns once every replica is bound. A switch to local_only binds this one at once, and the others as soon as it can.
func (m *member) setPolicy(policy core.Policy) error {
	if policy == core.LocalOnly {
		m.amendPolicy(func(state *core.PolicyState) {
			state.Policy, state.Locked = policy, true
			m.owed++
		})
	}
	err := m.consult(policy)
	switch {
	case err == nil:
		time.Sleep(handover)
		return nil
	case policy == core.LocalOnly:
		return errors.Join(fmt.Errorf("local_only is on in this replica, and will be for the team once the database is back: %w", err), m.keepOwed())
	default:
		return fmt.Errorf("the switch could not be confirmed; check the policy once the database is back: %w", err)
	}
}

// SwitchTeam switches a team's policy from outside its replicas, and returns once every one is bound.
func SwitchTeam(ctx context.Context, team Team, policy core.Policy) error {
	err := team.SetPolicy(ctx, policy)
	if err == nil {
		time.Sleep(handover)
	}
	return err
}

// keepOwed makes a switch that the team has not heard of outlast a restart.
func (m *member) keepOwed() error {
	m.switching.Lock()
	defer m.switching.Unlock()
	return m.latch.Set(m.owed > 0)
}

// confirm reports whether the policy in force was the team's a moment ago. Once the
// database is known to be out of touch it does not wait: follow will find it again.
func (m *member) confirm() bool {
	if m == nil {
		return true
	}
	asked := time.Now()
	return !m.Policy().Unconfirmed && m.consult("") == nil && time.Since(asked) <= patience
}

// unconfirmed is the detail that a candidate is given for it.
const unconfirmed = "for now, since this replica cannot confirm the team's policy with its database"

// outage is the refusal of a remote model that nobody has forbidden.
func outage(detail string) *core.Error {
	return core.Errorf(core.Code(core.RemoteBlockedByPolicy), "Remote models are blocked %s. Use a local model, or try again later.", detail).In("model")
}

func refuseForOutage(choice core.Selection, detail string) error {
	return &lateRefusal{outage(detail), core.Candidate{Selection: choice, Reasons: []core.Reason{core.RemoteBlockedByPolicy}, Detail: detail}}
}

// blameOutage says, of each model that a plan bars for being remote, that nobody has chosen that.
func blameOutage(plan *routing.Plan) {
	plan.Candidates = slices.Clone(plan.Candidates)
	for i, candidate := range plan.Candidates {
		if candidate.Detail == "" && slices.Contains(candidate.Reasons, core.RemoteBlockedByPolicy) {
			plan.Candidates[i].Detail = unconfirmed
		}
	}
	if plan.Refusal != nil && plan.Refusal.Code == core.Code(core.RemoteBlockedByPolicy) {
		plan.Refusal = outage(unconfirmed)
	}
}

// Amend implements throttle.Team.
func (m *member) Amend(limit string, change func(throttle.Standing) throttle.Standing) error {
	if m.Policy().Unconfirmed {
		return errSlow
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := m.team.Amend(ctx, limit, change)
	if err != nil {
		err = fmt.Errorf("keeping to a share of the rate limits, since the team's count is out of reach: %w", err)
	}
	m.Notice("limits", err)
	return err
}

// Replicas implements throttle.Team.
func (m *member) Replicas() []string { return m.team.Replicas() }

// limits is nil outside team mode.
func (m *member) limits() throttle.Team {
	if m == nil {
		return nil
	}
	return m
}

// bind makes each probe of a distant provider confirm the policy first.
func (m *member) bind(specs []registry.Spec) []registry.Spec {
	if m == nil {
		return specs
	}
	specs = slices.Clone(specs)
	for i, spec := range specs {
		if !spec.Loopback && spec.Locality != core.Local {
			specs[i].Backend = boundBackend{spec.Backend, m}
		}
	}
	return specs
}

type boundBackend struct {
	core.Backend
	member *member
}

func (b boundBackend) Probe(ctx context.Context) (core.Inventory, error) {
	if !b.member.confirm() || ctx.Err() != nil { // a change to local_only cancels it
		return core.Inventory{}, &core.Failure{Outcome: core.OutcomeBlocked, Message: "not contacted " + unconfirmed}
	}
	return b.Backend.Probe(ctx)
}
