package routing

import (
	"fmt"
	"slices"
	"strings"

	"signalbox/core"
)

// terms are what all the policies that apply to a request demand together.
type terms struct {
	name         string // without the pin
	localOnly    bool
	explicitOnly bool
	allow        []core.AllowRule
	key          *core.Key // nil if it restricts nothing
	spend        core.Spend
}

func termsOf(needs *core.Needs, world World) terms {
	applies := func(policy core.Policy) bool {
		return world.Policy == policy || slices.Contains(needs.Policies, policy)
	}
	t := terms{name: needs.Model, localOnly: applies(core.LocalOnly), explicitOnly: applies(core.ExplicitModel)}
	if name, pinned := strings.CutSuffix(needs.Model, core.LocalPin); pinned {
		t.localOnly = true
		if found := resolve(needs.Model, world); found.indirect || len(found.options) == 0 { // unless the tag is a model's own
			t.name = name
		}
	}
	t.allow, t.spend, t.key = world.Allow, world.Spend, needs.Key
	if t.key != nil && slices.Contains(t.key.Models, t.name) && resolve(t.name, world).indirect {
		t.key = nil // it may use all that auto, or the alias, stands for
	}
	return t
}

func (t terms) strictest() core.Policy {
	switch {
	case t.localOnly:
		return core.LocalOnly
	case t.explicitOnly:
		return core.ExplicitModel
	default:
		return core.LocalPreferred
	}
}

// A Verdict holds the reasons against a candidate, policy first.
type Verdict struct {
	Reasons []core.Reason
	Detail  string
	Field   string // the one behind UnsupportedField

	barred bool // by the policy
}

// Eligible reports whether nothing stands against the candidate.
func (v Verdict) Eligible() bool { return len(v.Reasons) == 0 }

// Against records the verdict on a candidate that is not eligible.
func (v Verdict) Against(selection core.Selection) core.Candidate {
	return core.Candidate{Selection: selection, Reasons: v.Reasons, Detail: v.Detail}
}

func (v *Verdict) only(reason core.Reason) bool {
	return v != nil && len(v.Reasons) == 1 && v.Reasons[0] == reason
}

func (v *Verdict) add(reason core.Reason, detail string) {
	v.Reasons = append(v.Reasons, reason)
	if v.Detail != "" && detail != "" {
		v.Detail += "; "
	}
	v.Detail += detail
}

// Judge applies policy and fit to one model, as they stand now.
func Judge(needs *core.Needs, world World, provider *core.Provider, model *core.Model) Verdict {
	terms := termsOf(needs, world)
	verdict := judge(needs, terms, provider, model)
	if terms.explicitOnly && verdict.Eligible() && model.Locality != core.Local {
		// The policy may have become explicit_model since auto or an alias chose this model.
		if resolve(terms.name, world).indirect {
			verdict.add(core.RemoteBlockedByPolicy, "explicit_model needs it named")
		}
	}
	return verdict
}

func judge(needs *core.Needs, terms terms, provider *core.Provider, model *core.Model) Verdict {
	var found faults
	terms.examine(&found, needs, provider, model)
	return found.verdict()
}

// faults are what stands against a model, before it is put in words. Many models have the same.
type faults struct {
	bar       core.Reason
	barDetail string
	// unusable is the provider, if it is disabled, paused or too old.
	unusable        *core.Provider
	tooOld, unknown bool
	missing         core.Capabilities
	field           string // if unknown
	tokens, window  int    // if the prompt does not fit
}

// examine reports whether it found any.
func (t *terms) examine(f *faults, needs *core.Needs, provider *core.Provider, model *core.Model) bool {
	*f = faults{missing: needs.Capabilities &^ model.Capabilities, tooOld: provider.TooOld != "" && model.Locality == core.Local}
	f.bar, f.barDetail = t.bar(provider, model)
	if needs.Logprobs || len(needs.Media)+len(needs.Fields) > 0 {
		f.field, f.unknown = unsupportedField(needs, &provider.Fields)
	}
	if f.tooOld || provider.Paused || provider.Health == core.Disabled {
		f.unusable = provider
	}
	if tokens := certainTokens(needs, model); model.MaxContext > 0 && tokens > model.MaxContext {
		f.tokens, f.window = max(tokens, needs.PromptTokens), model.MaxContext
	}
	return f.bar != "" || f.unusable != nil || f.missing != 0 || f.unknown || f.window > 0
}

func (f *faults) verdict() (v Verdict) {
	if v.barred = f.bar != ""; v.barred {
		v.add(f.bar, f.barDetail)
	}
	if f.unusable != nil && f.unusable.Health == core.Disabled {
		v.add(core.ProviderDisabled, f.unusable.Cause)
	}
	if f.unusable != nil && f.unusable.Paused {
		v.add(core.OutOfRotation, "")
	}
	if f.tooOld {
		v.add(core.ProviderTooOld, "needs "+f.unusable.TooOld)
	}
	if f.missing != 0 {
		v.add(core.CapabilityMissing, strings.Join(f.missing.Names(), ", "))
	}
	if v.Field = f.field; f.unknown {
		v.add(core.UnsupportedField, f.field)
	}
	if f.window > 0 {
		v.add(core.ContextTooSmall, fmt.Sprintf("about %d tokens > %d", f.tokens, f.window))
	}
	return v
}

// bar gives the policy's reason against a model, if it has one.
func (t *terms) bar(provider *core.Provider, model *core.Model) (reason core.Reason, detail string) {
	if model.Locality == core.Local && t.key == nil {
		return "", ""
	}
	forbidden := model.Locality != core.Local && (t.localOnly || !core.Allowed(t.allow, provider.Name, model.ID))
	switch {
	case forbidden && provider.Unverified && !core.HasCloudSuffix(model.ID):
		return core.LocalityUnverified, ""
	case forbidden && t.key != nil && t.key.Policy == core.LocalOnly:
		return core.RemoteBlockedByPolicy, "by the key's own policy in the config"
	case forbidden && t.localOnly:
		return core.RemoteBlockedByPolicy, ""
	case forbidden:
		return core.RemoteNotAllowed, ""
	case !t.key.Permits(provider.Name, model.ID):
		return core.NotForThisKey, ""
	case model.Locality == core.Local || !t.spend.Capped():
		return "", ""
	case model.Price == nil:
		return core.PriceUnknown, ""
	case t.spend.Exhausted != "" && *model.Price != core.Price{}:
		return core.BudgetExhausted, t.spend.Exhausted
	}
	return "", ""
}

func unsupportedField(needs *core.Needs, rules *core.FieldRules) (name string, found bool) {
	if needs.Logprobs && slices.Contains(rules.Lacks, "logprobs") {
		return "logprobs", true
	}
	for _, media := range needs.Media {
		if !slices.Contains(rules.Media, media) {
			return media, true
		}
	}
	for _, field := range needs.Fields {
		if !rules.Sends(field) && !slices.Contains(rules.Ignored, field.Name) {
			return core.CleanField(field.Name), true
		}
	}
	return "", false
}
