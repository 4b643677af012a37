package routing

import (
	"slices"

	"signalbox/core"
)

// reasons is a set of the reasons for a rank, in the order in which they are shown.
type reasons uint16

const (
	requestedByName reasons = 1 << iota
	pinned
	aliasOrder
	remoteFallback
	sameConversation
	modelWarm
	modelCold
	prefixCached
	evictsModel
	providerDown
	providerDegraded
	queued
	lastUsed
	lastInstalled
)

func (r reasons) when(holds bool) reasons {
	if holds {
		return r
	}
	return 0
}

// A speller turns sets into lists. Most candidates have the same few, and share them.
type speller struct {
	sets  [8]reasons
	lists [8][]core.Reason
	count int
}

func (s *speller) spell(set reasons) []core.Reason {
	if at := slices.Index(s.sets[:min(s.count, len(s.sets))], set); at >= 0 {
		return s.lists[at]
	}
	list := make([]core.Reason, 0, 4)
	for bit, reason := range [...]core.Reason{
		core.RequestedByName, core.Pinned, core.AliasOrder, core.RemoteFallback, core.SameConversation, core.ModelWarm, core.ModelCold,
		core.PrefixCached, core.EvictsModel, core.ProviderDown, core.ProviderDegraded, core.Queued, core.LastUsed, core.LastInstalled,
	} {
		if set&(1<<bit) != 0 {
			list = append(list, reason)
		}
	}
	at := s.count % len(s.sets)
	s.sets[at], s.lists[at], s.count = set, slices.Clip(list), s.count+1
	return s.lists[at]
}
