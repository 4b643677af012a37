package registry

import (
	"cmp"
	"slices"
	"time"

	"signalbox/core"
)

const (
	// defaultMaxContext is how far a window grows unless max_context says otherwise.
	defaultMaxContext = 65536
	// windowMemory is how long an unloaded model keeps the window that it last had.
	windowMemory = 5 * time.Minute
	// trackMemory is how long an unused model is held to its speed, which may have been
	// another client's doing, and how long a remote one is trusted to keep a prompt.
	trackMemory = 10 * time.Minute
)

// adopt takes in the answer to a probe that began at the given time.
func (m *member) adopt(inventory core.Inventory, began time.Time) {
	p := &m.state
	p.Engine, p.Version = inventory.Engine, core.Clean(inventory.Version, 32)
	p.TooOld, p.ForwardsCloud, p.Slots = inventory.TooOld, inventory.ForwardsCloud, inventory.Slots
	p.Prices = m.Prices
	p.Listed = inventory.Trouble == ""

	p.Locality = cmp.Or(m.Locality, core.Remote)
	p.Unverified = m.Locality == "" && m.Loopback && !inventory.RunsModels
	if m.Locality == "" && m.Loopback && inventory.RunsModels {
		p.Locality = core.Local
	}

	_, p.Manages = inventory.Driver.(core.Manager)
	p.Manages = p.Manages && p.Locality == core.Local
	p.Fields = m.fieldRules(inventory)
	m.measureRoom(inventory.Models, began)
	p.Models = m.mergeModels(inventory, began)
}

func (m *member) fieldRules(inventory core.Inventory) core.FieldRules {
	// Nothing can be held against a server that has yet to answer.
	rules := core.FieldRules{PassAll: true, Media: []string{core.FieldImageLink, core.FieldAudio, core.FieldFile}}
	if inventory.Fields != nil {
		rules = inventory.Fields(m.state.Locality, m.PassFields)
	}
	rules.Ignored, rules.Lacks = m.IgnoreFields, m.LacksFields
	return rules
}

func (m *member) mergeModels(inventory core.Inventory, began time.Time) []core.Model {
	p := &m.state
	models := slices.Clone(inventory.Models)
	if p.Locality == core.Remote || !p.Listed {
		for _, id := range m.Models {
			if !slices.ContainsFunc(models, func(model core.Model) bool { return sameID(model.ID, id) }) {
				models = append(models, core.Model{ID: id, Capabilities: core.AllCapabilities})
			}
		}
	}

	known := make(map[string]*core.Model, len(p.Models))
	for i := range p.Models {
		known[p.Models[i].ID] = &p.Models[i]
	}
	for i := range models {
		model := &models[i]
		if slices.Contains(m.forwarded, model.ID) {
			model.Locality = core.Remote
		}
		p.Place(model)
		model.Catalogue = p.Locality == core.Remote && !slices.ContainsFunc(m.Models, func(id string) bool { return sameID(model.ID, id) })
		if before := known[model.ID]; before != nil {
			carryOver(model, before, began)
		}
		m.capContext(model)
	}
	return models
}

func sameID(listed, configured string) bool {
	return listed == configured || listed == configured+core.DefaultTag
}

// carryOver keeps what outcomes have taught about a model.
func carryOver(model, before *core.Model, probeBegan time.Time) {
	model.InFlight, model.LastUsed, model.Track = before.InFlight, before.LastUsed, before.Track
	inUse := before.InFlight > 0 || before.LastUsed.After(probeBegan) // the probe may predate a load
	if track := model.Track; track != nil && !inUse {
		stale := probeBegan.Sub(before.LastUsed) > trackMemory
		if stale {
			track.Costs = core.Costs{Load: track.Costs.Load} // which only a return to the model can show
		}
		if local := model.Locality == core.Local; local && !model.Loaded || !local && stale {
			track.Kept = nil
		}
	}
	if model.BaseWindow == 0 {
		return
	}
	switch {
	case inUse:
		model.Loaded, model.Window = model.Loaded || before.Loaded, max(model.Window, before.Window)
	case !model.Loaded && probeBegan.Sub(before.LastUsed) < windowMemory:
		model.Window = before.Window
	}
}

func (m *member) capContext(model *core.Model) {
	limit := m.MaxContext
	if model.BaseWindow > 0 {
		// A window that the user has set up on the server is theirs to use.
		limit = max(cmp.Or(limit, max(defaultMaxContext, model.BaseWindow)), model.Window)
	}
	if limit > 0 {
		model.MaxContext = min(cmp.Or(model.MaxContext, limit), limit)
	}
}
