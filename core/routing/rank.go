package routing

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"signalbox/core"
)

// A standing is an eligible option's place, lowest first. It is one number, so that hundreds sort in
// microseconds. From the top: down, remote, trouble, an alias's order, not favoured, the wait, the config's order.
type standing uint64

const (
	orderBits = 10
	waitBits  = 29 // six days of milliseconds
	indexBits = 20
)

// then appends a key of so many bits, which counts only among equals.
func (s standing) then(key int64, bits int) standing {
	return s<<bits | standing(min(uint64(key), 1<<bits-1))
}

func (s standing) index() int { return int(s & (1<<indexBits - 1)) }

// A class is the part of a standing that no wait can outweigh.
type class uint16

const (
	classFailed class = 1 << (orderBits + iota) // the model itself, lately
	classDegraded
	classRemote
	classDown
)

func classOf(provider *core.Provider, model *core.Model, order int) class {
	c := class(min(order, 1<<orderBits-1))
	if model.FailedLately {
		c |= classFailed
	}
	if model.Locality != core.Local {
		c |= classRemote
	}
	if provider.Health == core.Down {
		c |= classDown
	} else if provider.Health == core.Degraded || model.FailedLately {
		c |= classDegraded
	}
	return c
}

func (o *option) local() bool { return o.class&classRemote == 0 }
func (o *option) down() bool  { return o.class&classDown != 0 }

// An entry is an eligible option, with what its Candidate points to.
type entry struct {
	wait    core.Wait
	totalMS int64
	option  uint32
	ahead   uint16
	reasons reasons
}

// rank adds the eligible options to the candidates, best first.
func (p *Plan) rank(options []option, needs *core.Needs, world *World, anyMissing bool) {
	anyOther := anyMissing || slices.ContainsFunc(options, func(o option) bool { return o.local() })
	forecaster := forecaster{needs: needs, world: world}
	favourites, why := forecaster.favourites(options)

	eligible := 0
	for i := range options {
		eligible += flag(options[i].eligible())
	}
	entries, standings := make([]entry, eligible), make([]standing, 0, eligible)
	best, least := standing(math.MaxUint64), int64(math.MaxInt64)
	var f forecast
	var common int // on any machine
	for i := range options {
		o := &options[i]
		if !o.eligible() {
			continue
		}
		e := &entries[len(standings)]
		forecaster.forecast(&f, &e.wait, o.provider, o.model)
		favoured := o.free && why == 0 || o.origin == 0 && slices.Contains(favourites, o.model.ID)
		e.option, e.ahead, common = uint32(i), uint16(min(f.Ahead, math.MaxUint16)), max(common, f.Common)
		e.reasons = o.reasons(&f) | why.when(favoured) | remoteFallback.when(!o.local() && (anyOther || o.origin == 0))

		place := standing(o.class).then(int64(flag(!favoured)), 1).then(e.wait.TotalMS(), waitBits).then(int64(len(standings)), indexBits)
		if standings = append(standings, place); place < best {
			best, p.Outlook = place, f.Outlook
		}
		if o.local() && !o.down() {
			least = min(least, e.wait.EvictionMS+e.wait.LaterMS)
		}
	}

	p.Outlook.Common = common
	slices.Sort(standings)
	var lists memo[reasons, []core.Reason]
	var details memo[uint16, string]
	for _, place := range standings {
		e := &entries[place.index()]
		o := &options[e.option]
		waive(&e.wait, least)
		e.totalMS = e.wait.TotalMS()
		p.Candidates = p.Candidates[:len(p.Candidates)+1]
		c := &p.Candidates[len(p.Candidates)-1]
		c.Provider, c.Model, c.Locality = o.provider.Name, o.model.ID, o.model.Locality
		c.Eligible, c.Reasons, c.ExpectedWaitMS, c.Wait = true, lists.get(e.reasons, e.reasons.list), &e.totalMS, &e.wait
		if e.ahead > 0 {
			c.Detail = details.get(e.ahead, func() string { return strconv.Itoa(int(e.ahead)) + " ahead" })
		}
	}
}

// waive takes off what any choice would cost the turns to come, which is no part of this one.
func waive(w *core.Wait, ms int64) {
	later := min(w.LaterMS, ms)
	w.LaterMS, w.EvictionMS = w.LaterMS-later, max(w.EvictionMS-(ms-later), 0)
}

func (o *option) reasons(f *forecast) reasons {
	return o.origin | modelWarm.when(o.local() && !f.cold) | modelCold.when(f.cold) |
		prefixCached.when(f.wait.CachedTokens > 0) | evictsModel.when(f.evictsUsed) |
		providerDown.when(o.down()) | providerDegraded.when(o.class&classDegraded != 0) | queued.when(f.Ahead > 0)
}

// mostFavourites bounds the loaded models that auto would also load elsewhere. Some servers list hundreds as loaded.
const mostFavourites = 4

// favourites are the models that auto prefers, on whichever provider: the conversation's; else those that are
// loaded, free ones first, or the smallest model would win every long prompt; with nothing loaded, the one last used or installed.
func (f *forecaster) favourites(options []option) (models []string, why reasons) {
	var conversation string
	if f.world.Previous != nil && f.continues() {
		conversation = f.world.Previous.Track.Model
	}
	var latest *option
	var busy []string
	anyLoaded := false
	for i := range options {
		switch o := &options[i]; {
		case !o.eligible():
		case o.origin == 0 && o.model.ID == conversation:
			return []string{conversation}, sameConversation
		case !o.local():
		case !o.down() && o.provider.Running.Leaves(o.model):
			anyLoaded, o.free = true, o.origin == 0 && o.model.InFlight < o.provider.AtOnce(o.model)
			if o.free {
				models = withFavourite(models, o.model.ID)
			} else if o.origin == 0 {
				busy = withFavourite(busy, o.model.ID)
			}
		case !anyLoaded && o.origin == 0 && (latest == nil || o.newerThan(latest)):
			latest = o
		}
	}
	if anyLoaded && models == nil {
		return busy, 0
	}
	if anyLoaded || latest == nil {
		return models, 0
	}
	if why = cmp.Or(lastUsed.when(!latest.model.LastUsed.IsZero()), lastInstalled.when(!latest.model.Installed.IsZero())); why == 0 {
		return nil, 0
	}
	return []string{latest.model.ID}, why
}

func withFavourite(models []string, id string) []string {
	if len(models) == mostFavourites || slices.Contains(models, id) {
		return models
	}
	return append(models, id)
}

func (o *option) newerThan(other *option) bool {
	if o.class != other.class {
		return o.class < other.class
	}
	if order := o.model.LastUsed.Compare(other.model.LastUsed); order != 0 {
		return order > 0
	}
	return o.model.Installed.After(other.model.Installed)
}

// continues reports whether the request goes on from an earlier one. A first turn
// does only by an agent's word, and not for the titles that it asks for without tools.
func (f *forecaster) continues() bool {
	return f.needs.Thread.Answers > 0 || f.needs.Thread.Session != 0 && f.needs.Capabilities.Has(core.CanUseTools)
}

// prefixChanged reports whether the request goes on from a turn, and yet departs from it before the first answer,
// or anywhere if it resumes that very turn. A user who edits a later message, or asks again, does neither.
func prefixChanged(needs *core.Needs, previous *core.Turn) bool {
	if previous == nil || needs.Thread.Answers == 0 || needs.Prefix.Extends(previous.Prefix) {
		return false
	}
	return needs.Thread.Opening != previous.Thread.Opening || needs.Thread.Resumes == previous.Thread.Ending
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func milliseconds(span time.Duration) int64 { return (span + time.Millisecond/2).Milliseconds() }
