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
		ID: offer.Name, Object: "model", Created: max(m.Installed.Unix(), 0), OwnedBy: cmp.Or(offer.Provider, wire.ServerName),
		Locality: m.Locality, Capabilities: m.Capabilities, ContextLength: m.MaxContext,
	}
}

// Models serves GET /v1/models.
func (a API) Models(w http.ResponseWriter, r *http.Request) {
	list := struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{"list", []model{}}
	caller, problem := exchange.ReadCaller(r, a.Limits.Keys)
	if problem != nil {
		WriteError(w, problem)
		return
	}
	for _, offer := range a.Engine.Offers(r.Context(), caller) {
		list.Data = append(list.Data, entryFor(offer))
	}
	exchange.WriteValue(w, list)
}

// Model serves GET /v1/models/{id...}.
func (a API) Model(w http.ResponseWriter, r *http.Request) {
	caller, problem := exchange.ReadCaller(r, a.Limits.Keys)
	if problem != nil {
		WriteError(w, problem)
		return
	}
	offer, problem := a.Engine.Offer(r.Context(), caller, r.PathValue("id"))
	if problem != nil {
		WriteError(w, problem)
		return
	}
	exchange.WriteValue(w, entryFor(offer))
}
