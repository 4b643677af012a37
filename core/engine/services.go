package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/cache"
	"signalbox/core/throttle"
)

// reservedAnswer is how many tokens of answer a budget sets aside for a request with no ceiling of its own.
const reservedAnswer = 4096

// assumedSpeed, in tokens a second, bills an answer that was cut off before any of it was seen.
const assumedSpeed = 100

// enter holds the request to its key's rates.
func (t *trip) enter() (throttle.Pass, error) {
	if t.caller.Key == nil {
		return throttle.Pass{}, nil
	}
	limit := t.setup.keyThrottles[t.caller.Key.Name]
	pass, refusal := limit.Enter(t.needs.InputTokens)
	if limit != nil && t.member != nil {
		t.identifiedSince = time.Now() // it has waited for the database
	}
	t.decision.Quotas = limit.Quotas()
	if refusal == nil {
		return pass, nil
	}
	problem := core.Errorf(core.Code(core.RateLimited), "The key %s is at its limit of %s. Wait, or raise it in the config.", t.caller.Key.Name, refusal.Limit)
	problem.RetryAfter = refusal.Wait
	return pass, problem
}

// A charge is what one attempt has taken from its provider's rates and from the budget.
type charge struct {
	pass     throttle.Pass
	reserved core.Nanos
	answer   int // the tokens reserved for the answer
	ceiling  int // on the answer, if the budget cannot pay for what was asked
}

// take charges an attempt to the budget and to its provider's rates. The price is nil if it is unknown.
func (t *trip) take(ctx context.Context, choice core.Selection, price *core.Price) (c charge, err error) {
	c.answer = cmp.Or(t.needs.MaxTokens, reservedAnswer)
	if choice.Locality != core.Local && price != nil {
		if c, err = t.reserve(ctx, choice, *price, c.answer); err != nil {
			return c, err
		}
	}
	pass, refusal := t.setup.providerThrottles[choice.Provider].Enter(t.needs.InputTokens)
	if refusal != nil {
		return c, refuseLate(choice, core.RateLimited, refusal.Limit, refusal.Wait)
	}
	c.pass = pass
	return c, nil
}

// reserve sets aside the cost of the prompt, and of as much of the answer as the budget can pay for.
func (t *trip) reserve(ctx context.Context, choice core.Selection, price core.Price, answer int) (c charge, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	budget, prompt, affordable := t.setup.Budget, t.needs.InputTokens, answer
	c.reserved, err = t.ledger.Reserve(ctx, budget, func(left core.Nanos) core.Nanos {
		if budget.Capped() {
			affordable = min(price.Affords(left, prompt), answer)
		}
		if affordable < 1 {
			return 0
		}
		return price.Of(core.Usage{InputTokens: prompt, OutputTokens: affordable})
	})
	switch {
	case err != nil:
		return c, refuseForOutage(choice, "for now, since this replica cannot confirm the team's budget with its database")
	case affordable < 1:
		return c, refuseLate(choice, core.BudgetExhausted, "what is left does not cover the prompt", 0)
	case affordable < answer:
		c.ceiling = affordable
	}
	c.answer = affordable
	return c, nil
}

// settle enters what an attempt used. One that broke off has no count of its own, and may be billed all the same.
func (t *trip) settle(c charge, model *core.Model, used exchanged, err error) {
	attempt := &t.decision.Attempts[len(t.decision.Attempts)-1]
	tally := core.Tally{Account: core.Account{Selection: attempt.Selection, Key: t.decision.Key}}
	cutOff := attempt.Status == 0 && (attempt.Outcome == core.OutcomeCancelled || attempt.Outcome == core.OutcomeTimeout || attempt.Outcome == core.OutcomeBrokenStream)
	if err == nil || used.bytes > 0 || used.sent && cutOff {
		written := (used.bytes + 3) / 4
		if written == 0 && err != nil && !t.request.Stream && attempt.Locality != core.Local {
			written = min(c.answer, int(attempt.DurationMS*assumedSpeed/1000)+1)
		}
		if t.request.Task == core.TaskEmbed {
			written = 0
		}
		usage := cmp.Or(used.result.Usage, &core.Usage{InputTokens: t.needs.InputTokens, OutputTokens: written})
		tally.Requests, tally.InputTokens, tally.OutputTokens = 1, usage.InputTokens, usage.OutputTokens
		switch {
		case attempt.Locality == core.Local:
		case used.result.Billed != nil:
			tally.Cost = *used.result.Billed
		case model.Price == nil:
			tally.Unpriced, t.unpriced = 1, true
		default:
			billed := *usage
			billed.InputTokens += used.result.Surcharge
			tally.Cost = model.Price.Of(billed)
			t.decision.CostEstimated = t.decision.CostEstimated || used.result.Usage == nil
		}
	}
	t.cost += tally.Cost
	t.tokens += tally.InputTokens + tally.OutputTokens
	c.pass.End(tally.InputTokens + tally.OutputTokens)
	t.ledger.Settle(c.reserved, tally, time.Now())
}

// screen looks for credentials before a request first goes remote.
func (t *trip) screen(choice core.Selection) error {
	if t.setup.Scan == nil || choice.Locality == core.Local {
		return nil
	}
	if !t.screened {
		t.screened = true
		var kinds []string
		for _, text := range t.request.Texts() {
			kinds = append(kinds, t.setup.Scan(text)...)
		}
		slices.Sort(kinds)
		t.decision.Sensitive = slices.Compact(kinds)
	}
	if len(t.decision.Sensitive) > 0 && t.setup.KeepSensitiveLocal {
		return refuseLate(choice, core.SensitiveContent, core.Join(t.decision.Sensitive, ", "), 0)
	}
	return nil
}

func (t *trip) cacheKey(choice core.Selection) cache.Key {
	if t.digest == nil {
		t.digest = new(t.setup.cache.Digest(*t.request, t.caller.Dialect))
	}
	return cache.Key{Request: *t.digest, Model: choice, Client: t.decision.Key}
}

// recall answers from the cache, for a candidate that the policy has passed.
func (t *trip) recall(choice core.Selection) (hit bool, err error) {
	if t.setup.cache == nil {
		return false, nil
	}
	key := t.cacheKey(choice)
	entry := t.setup.cache.Get(key)
	if t.decision.Cache = "miss"; entry == nil || t.caller.NoCache || !t.stillPermitted(choice) {
		return false, nil
	}
	d := &t.decision
	d.Cache, d.Selected, d.Finish, t.answer, t.committed = "hit", new(choice), entry.Result.Finish.Recorded(), entry.Answer, true
	t.note(core.CacheHit)
	t.disclose(t.request.Hints, entry.Ignored)
	if !t.request.Stream {
		return true, t.reply.Whole(d, entry.Answer, entry.Result)
	}
	t.reply.Begin(d)
	for event := range entry.Answer.Events() {
		t.reply.Write(event)
	}
	return true, t.reply.End(entry.Result)
}

// stillPermitted reports whether the team's policy is the one that passed a candidate. If not, an attempt will judge it.
func (t *trip) stillPermitted(choice core.Selection) bool {
	return t.member == nil || choice.Locality == core.Local || t.member.confirm() && t.Policy().Policy == t.plannedUnder
}

// remember caches an answer that arrived whole.
func (t *trip) remember(choice core.Selection, used exchanged) {
	if t.setup.cache != nil && t.answer != nil && !t.caller.NoStore {
		answer := *t.answer // apart from the relay, which holds the request
		t.setup.cache.Put(t.cacheKey(choice), &cache.Entry{Answer: &answer, Result: used.result, Ignored: used.ignored})
	}
}
