// Package routing chooses among models: resolve the name, filter by policy and
// fit, and rank. It is pure, so a request, a dry run and a preview all agree.
package routing

import (
	"slices"
	"time"

	"signalbox/core"
)

// Rules are the parts of the config that routing reads.
type Rules struct {
	Allow   []core.AllowRule
	Aliases []core.Alias
}

// A World is everything besides the request that a choice depends on.
type World struct {
	Rules
	Policy    core.Policy
	Pinned    *core.Selection // what auto means, if it has been pinned
	Spend     core.Spend
	Providers []*core.Provider // in config order
	Habits    core.Habits
	Now       time.Time
	// Previous is the last turn of the request's conversation, if that is known.
	Previous *core.Turn
}

// A Plan is the verdict on every candidate.
type Plan struct {
	Policy     core.Policy      // the strictest that applies
	Candidates []core.Candidate // the eligible ones first, in the order to try them
	Refusal    *core.Error      // set if none is eligible
	Outlook    core.Outlook     // of the first
	// PrefixChanged means that the conversation no longer starts as it did.
	PrefixChanged bool
}

// First returns the candidate to try first, or nil if the request is refused.
func (p Plan) First() *core.Selection {
	if p.Refusal != nil {
		return nil
	}
	return &p.Candidates[0].Selection
}

// An option is a candidate while it is being judged.
type option struct {
	provider *core.Provider
	model    *core.Model
	verdict  *Verdict // nil if it is eligible
	class    class
	origin   reasons // requestedByName, pinned, aliasOrder, or none under auto
	// onlyShown marks a catalogue's model that auto lists to explain why it is never picked.
	onlyShown bool
	free      bool // under auto: loaded, with a slot to spare
	withheld  bool // remote, and eligible but for another's unsupported field
}

// Route plans where a request goes.
func Route(needs *core.Needs, world World) Plan {
	terms := termsOf(needs, world)
	plan := Plan{Policy: terms.strictest(), Candidates: []core.Candidate{}, PrefixChanged: prefixChanged(needs, world.Previous)}

	found := resolve(terms.name, world)
	options, indirect := found.options, found.indirect
	switch {
	case indirect && terms.explicitOnly:
		plan.Refusal = modelRequired(needs)
		return plan
	case len(options) == 0:
		plan.Refusal = nothingNamed(terms.name, indirect, world)
		return plan
	}

	judgeAll(needs, terms, options)
	if indirect && needs.Task == core.TaskEmbed {
		if plan.Refusal = severalEmbedders(terms.name, found); plan.Refusal != nil {
			return plan
		}
	}
	barFallbackForFields(options)

	plan.Candidates = make([]core.Candidate, 0, len(options)+len(found.missing))
	plan.rank(options, needs, &world, len(found.missing) > 0)
	for i := range options {
		if o := &options[i]; !o.eligible() {
			plan.Candidates = append(plan.Candidates, o.verdict.Against(o.selection()))
		}
	}
	for _, name := range found.missing {
		plan.Candidates = append(plan.Candidates, core.Candidate{Selection: core.Selection{Model: name}, Reasons: []core.Reason{core.AliasEntryMissing}})
	}
	if !plan.Candidates[0].Eligible {
		plan.Refusal = refusal(needs, options)
	}
	return plan
}

// judgeAll gives a verdict to each option that is not eligible.
func judgeAll(needs *core.Needs, terms terms, options []option) {
	var found faults
	var verdicts memo[faults, *Verdict]
	unallowed := terms
	unallowed.allow = nil
	for i := range options {
		o, applied := &options[i], &terms
		if o.onlyShown {
			applied = &unallowed
		}
		if applied.examine(&found, needs, o.provider, o.model) {
			o.verdict = verdicts.get(found, func() *Verdict { return new(found.verdict()) })
		}
	}
}

// barFallbackForFields keeps a prompt from leaving only because a local model
// could not honour one of its fields.
func barFallbackForFields(options []option) {
	at := slices.IndexFunc(options, func(o option) bool {
		return o.verdict.only(core.UnsupportedField) && o.local()
	})
	if at < 0 {
		return
	}
	for i := range options {
		if o := &options[i]; o.model.Locality == core.Remote && o.eligible() {
			o.withheld, o.verdict = true, &Verdict{Field: options[at].verdict.Field}
			o.verdict.add(core.UnsupportedField, o.verdict.Field+" is no reason to go remote")
		}
	}
}

func (o *option) selection() core.Selection {
	return core.Selection{Provider: o.provider.Name, Model: o.model.ID, Locality: o.model.Locality}
}

func (o *option) eligible() bool { return o.verdict == nil }
