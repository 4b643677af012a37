// Package routing chooses among models: resolve the name, filter by policy and
// fit, and rank. It is pure, so a request, a dry run and a preview all agree.
package routing

import (
	"slices"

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
	// ConversationModel answered the last turn of the request's conversation, if any did.
	ConversationModel string
}

// A Plan is the verdict on every candidate.
type Plan struct {
	Policy     core.Policy      // the strictest that applies
	Candidates []core.Candidate // the eligible ones first, in the order to try them
	Refusal    *core.Error      // set if none is eligible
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
	origin   core.Reason // RequestedByName, AliasOrder, or empty under auto
	order    int         // its place in an alias
	// onlyShown marks a catalogue's model that auto lists to explain why it is never picked.
	onlyShown bool

	verdict  Verdict
	withheld bool // remote, and eligible but for another's unsupported field
	rank     rank
}

// Route plans where a request goes.
func Route(needs *core.Needs, world World) Plan {
	terms := termsOf(needs, world)
	plan := Plan{Policy: terms.strictest(), Candidates: []core.Candidate{}}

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

	for i := range options {
		o, terms := &options[i], terms
		if o.onlyShown {
			terms.allow = nil
		}
		o.verdict = judge(needs, terms, o.provider, o.model)
	}
	if indirect && needs.Task == core.TaskEmbed {
		if plan.Refusal = severalEmbedders(terms.name, found); plan.Refusal != nil {
			return plan
		}
	}
	barFallbackForFields(options)
	rankOptions(options, needs, world, len(found.missing) > 0)

	plan.Candidates = make([]core.Candidate, len(options))
	for i := range options {
		plan.Candidates[i] = options[i].candidate()
	}
	for _, name := range found.missing {
		plan.Candidates = append(plan.Candidates, core.Candidate{Selection: core.Selection{Model: name}, Reasons: []core.Reason{core.AliasEntryMissing}})
	}
	if !plan.Candidates[0].Eligible {
		plan.Refusal = refusal(needs, options)
	}
	return plan
}

// barFallbackForFields keeps a prompt from leaving only because a local model
// could not honour one of its fields.
func barFallbackForFields(options []option) {
	at := slices.IndexFunc(options, func(o option) bool {
		return o.model.Locality == core.Local && o.verdict.only(core.UnsupportedField)
	})
	if at < 0 {
		return
	}
	for i := range options {
		if o := &options[i]; o.model.Locality == core.Remote && o.verdict.Eligible() {
			o.withheld, o.verdict = true, Verdict{Field: options[at].verdict.Field}
			o.verdict.add(core.UnsupportedField, o.verdict.Field+" is no reason to go remote")
		}
	}
}

func (o *option) selection() core.Selection {
	return core.Selection{Provider: o.provider.Name, Model: o.model.ID, Locality: o.model.Locality}
}

func (o *option) candidate() core.Candidate {
	if !o.verdict.Eligible() {
		return o.verdict.Against(o.selection())
	}
	wait := o.rank.wait.Milliseconds()
	return core.Candidate{Selection: o.selection(), Eligible: true, Reasons: o.rank.reasons, Detail: o.rank.detail, ExpectedWaitMS: &wait}
}
