package routing

import (
	"slices"
	"strings"

	"signalbox/core"
)

const (
	// unverifiedShown is how many of an unverified server's models auto lists, to explain their absence.
	unverifiedShown = 8
)

// A resolver gathers the models that a name stands for.
type resolver struct {
	world    World
	options  []option
	expanded []string // aliases, so that none is expanded twice
	order    int
	missing  []string // the entries of aliases that name nothing
	indirect bool     // the name is auto or an alias
}

// resolve finds what the name means.
func resolve(name string, world World) resolver {
	r := resolver{world: world}
	if name != core.Auto && r.named(name, requestedByName) {
		return r
	}
	if r.indirect = r.aliased(name); r.indirect {
		return r
	}
	at := slices.IndexFunc(world.Aliases, func(alias core.Alias) bool { return core.Match(alias.Name, name) })
	if r.indirect = at >= 0; r.indirect {
		r.expand(world.Aliases[at])
	} else {
		r.forwarded(name, requestedByName)
	}
	return r
}

// named adds the models with exactly this id or, if there are none, provider/model.
func (r *resolver) named(name string, origin reasons) (found bool) {
	for _, provider := range r.world.Providers {
		if model := listed(provider, name); model != nil {
			r.add(provider, model, origin)
			found = true
		}
	}
	prefix, id, _ := strings.Cut(name, "/")
	at := slices.IndexFunc(r.world.Providers, func(p *core.Provider) bool { return p.Name == prefix })
	if found || at < 0 || id == "" {
		return found
	}
	provider := r.world.Providers[at]
	model := listed(provider, id)
	if found = model != nil; !found {
		model, found = unlisted(provider, id)
	}
	if found {
		r.add(provider, model, origin)
	}
	return found
}

// listed finds a model by its id, with or without the default tag.
func listed(provider *core.Provider, name string) (found *core.Model) {
	bare := strings.TrimSuffix(name, core.DefaultTag)
	for i := range provider.Models {
		model := &provider.Models[i]
		if extra := len(model.ID) - len(bare); extra != 0 && extra != len(core.DefaultTag) {
			continue
		}
		if model.ID == name {
			return model
		}
		if strings.TrimSuffix(model.ID, core.DefaultTag) == bare {
			found = model
		}
	}
	return found
}

// unlisted takes a client's word for a model's id. The id is then recorded, so it must be a plain name.
func unlisted(provider *core.Provider, id string) (*core.Model, bool) {
	if !core.IsPlainName(id) {
		return nil, false
	}
	return provider.Model(id)
}

// forwarded adds a cloud model, which a daemon serves without listing it.
func (r *resolver) forwarded(name string, origin reasons) (found bool) {
	for _, provider := range r.world.Providers {
		if !provider.ForwardsCloud || !core.HasCloudSuffix(name) {
			continue
		}
		if model, ok := unlisted(provider, name); ok {
			r.add(provider, model, origin)
			found = true
		}
	}
	return found
}

// aliased expands an alias of exactly this name, or else auto.
func (r *resolver) aliased(name string) bool {
	at := slices.IndexFunc(r.world.Aliases, func(alias core.Alias) bool { return alias.Name == name })
	switch {
	case name == core.Auto && r.world.Pinned != nil:
		r.pinned(*r.world.Pinned)
	case at >= 0 && !slices.Contains(r.expanded, name):
		r.expand(r.world.Aliases[at])
	case name == core.Auto:
		r.automatic()
	default:
		return at >= 0
	}
	return true
}

func (r *resolver) expand(alias core.Alias) {
	r.expanded = append(r.expanded, alias.Name)
	for _, target := range alias.Targets {
		r.order++
		found := target != core.Auto && r.named(target, aliasOrder) ||
			(target != alias.Name || target == core.Auto) && r.aliased(target) || r.forwarded(target, aliasOrder)
		if !found {
			r.missing = append(r.missing, target)
		}
	}
}

func (r *resolver) pinned(pin core.Selection) {
	for _, provider := range r.world.Providers {
		if model, exists := provider.Model(pin.Model); exists && provider.Name == pin.Provider {
			r.add(provider, model, pinned)
		}
	}
}

func (r *resolver) automatic() {
	room := 0
	for _, provider := range r.world.Providers {
		room += flag(provider.Locality == core.Local) * len(provider.Models)
	}
	r.options = slices.Grow(r.options, room)
	for _, provider := range r.world.Providers {
		shown := 0
		for i := range provider.Models {
			model := &provider.Models[i]
			if !model.Catalogue {
				r.add(provider, model, 0)
			} else if shown++; provider.Unverified && shown <= unverifiedShown {
				if o := r.add(provider, model, 0); o != nil {
					o.onlyShown = true
				}
			}
		}
	}
}

// add returns the new option, or nil if an alias has named the model before.
func (r *resolver) add(provider *core.Provider, model *core.Model, origin reasons) *option {
	if r.order > 1 && slices.ContainsFunc(r.options, func(o option) bool { return o.provider == provider && o.model.ID == model.ID }) {
		return nil
	}
	r.options = slices.Grow(r.options, 1)[:len(r.options)+1]
	o := &r.options[len(r.options)-1]
	o.provider, o.model, o.origin, o.class = provider, model, origin, classOf(provider, model, r.order)
	return o
}
