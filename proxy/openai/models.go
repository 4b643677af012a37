package openai

import (
	"cmp"
	"net/http"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/proxy/exchange"
)

// A model is an entry of /v1/models. What follows owned_by is Signalbox's own.
type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`

	Locality      core.Locality     `json:"locality,omitempty"`
	Capabilities  core.Capabilities `json:"capabilities,omitempty"`
	ContextLength int               `json:"context_length,omitempty"`
}

func entryFor(offer core.Offer) model {
	m := &offer.Model
	return model{
		ID: offer.Name, Object: "model", Created: offer.Since().Unix(), OwnedBy: cmp.Or(offer.Provider, wire.ServerName),
		Locality: m.Locality, Capabilities: m.Capabilities, ContextLength: m.MaxContext,
	}
}

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

type lister struct{ exchange.Server }

func (l lister) models(_ http.ResponseWriter, r *http.Request) (modelList, *core.Error) {
	list := modelList{"list", []model{}}
	offers, problem := l.Offers(r)
	for _, offer := range offers {
		list.Data = append(list.Data, entryFor(offer))
	}
	return list, problem
}

func (l lister) model(_ http.ResponseWriter, r *http.Request) (model, *core.Error) {
	offer, problem := l.Offer(r)
	return entryFor(offer), problem
}
