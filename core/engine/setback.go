package engine

import (
	"cmp"
	"errors"
	"fmt"

	"signalbox/core"
)

// A setback is a candidate that did not answer. Its error is a *core.Failure,
// a *core.Error if the candidate was refused after all, or the client's.
type setback struct {
	core.Selection
	err error
}

func (s setback) outcome() core.Outcome { return outcomeOf(s.err) }

func outcomeOf(err error) core.Outcome {
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		return failure.Outcome
	}
	if _, ok := errors.AsType[*core.Error](err); ok {
		return core.OutcomeBlocked
	}
	if err != nil {
		return core.OutcomeCancelled
	}
	return core.OutcomeOK
}

// final reports whether another candidate must not be tried.
func (s setback) final() bool {
	outcome := s.outcome()
	return outcome == core.OutcomeRejected || outcome == core.OutcomeCancelled || outcome == core.OutcomeForwarded
}

// rulesOut reports whether another candidate must not follow this one, or is sure to fare no better.
func (s setback) rulesOut(t *trip, other core.Selection) bool {
	overAField := s.outcome() == core.OutcomeUnfit || s.outcome() == core.OutcomeToolCheck
	if overAField && s.Locality == core.Local && other.Locality == core.Remote {
		t.overrule(core.Candidate{Selection: other, Reasons: []core.Reason{core.UnsupportedField}, Detail: string(s.outcome()) + " is no reason to go remote"})
		return true
	}
	if other.Provider != s.Provider {
		return false
	}
	switch s.outcome() {
	case core.OutcomeUnreachable:
		return true
	case core.OutcomeOverflow: // each would be loaded, only to overflow too
		limit := t.registry.Rehearse(other).Target.Model.MaxContext
		if limit > 0 && limit <= core.AsFailure(s.err).Window {
			t.overrule(core.Candidate{Selection: other, Reasons: []core.Reason{core.ContextTooSmall}, Detail: "no larger than " + s.Model})
			return true
		}
	default:
	}
	return false
}

// weight says which setback the client hears of: the last of those that say most.
func (s setback) weight() int {
	switch s.outcome() {
	case core.OutcomeOK:
		return 0
	case core.OutcomeBlocked:
		return 1
	case core.OutcomeUnreachable, core.OutcomeModelMissing:
		return 2
	case core.OutcomeOverflow, core.OutcomeUnfit:
		return 3
	default:
		return 4
	}
}

// explain words the setback for the client.
func (s setback) explain(t *trip) error {
	failure, ok := errors.AsType[*core.Failure](s.err)
	if !ok {
		return s.err
	}
	cause := core.Clean(failure.Message, 600)
	switch failure.Outcome {
	case core.OutcomeOverflow:
		tokens := cmp.Or(failure.PromptTokens, t.needs.PromptTokens)
		problem := core.PromptTooLong(tokens, cmp.Or(failure.Window, max(tokens-1, 0)))
		switch {
		case t.request.Task == core.TaskEmbed: // where the limit may be a setting of the server's
			problem.Message += " An input is never cut. The provider said: " + cause
		case failure.Window == 0:
			problem.Message += " The provider gave no limit, so that figure is a guess; it said: " + cause
		case failure.PromptTokens == 0:
			problem.Message += " The provider gave no count, so the prompt may be much longer than that."
		}
		return problem
	case core.OutcomeUnfit:
		return core.Errorf(core.Code(core.UnsupportedField), "%s cannot take the request: %s.", s.Selection, cause).In(failure.Param)
	case core.OutcomeRejected:
		return core.Errorf(core.CodeRejected, "%s rejected the request: %s", s.Selection, cause)
	default:
	}
	if failure.Status != 0 {
		cause = fmt.Sprintf("status %d: %s", failure.Status, cause)
	}
	if failure.Outcome == core.OutcomeRateLimited && failure.RetryAfter > 0 {
		problem := core.Errorf(core.Code(core.RateLimited), "%s asks for a wait: %s", s.Selection, cause)
		problem.RetryAfter = failure.RetryAfter
		return problem
	}
	if t.committed {
		return core.Errorf(core.CodeUpstreamFailed, "The answer from %s is incomplete (%s): %s. Send the request again.", s.Selection, failure.Outcome, cause)
	}
	return core.Errorf(core.CodeUpstreamFailed, "Every attempt failed. %s ended in %s: %s", s.Selection, failure.Outcome, cause)
}
