package control

import (
	"net/http"

	"signalbox/core"
	"signalbox/proxy/exchange"
	"signalbox/proxy/openai"
)

// Prefix starts every route of the control API.
const Prefix = "/signalbox/v1/"

// Handler serves every route under Prefix, to those who bear a token.
func (a API) Handler() http.Handler {
	const get, post, put = http.MethodGet, http.MethodPost, http.MethodPut
	a.Limits.Keys = nil // it has its tokens

	routes := http.NewServeMux()
	for path, methods := range map[string]exchange.Methods{
		"policy":                 {get: a.GetPolicy, put: a.PutPolicy},
		"policy/preview":         {get: a.Preview},
		"status":                 {get: a.Status},
		"actions":                {post: a.Act},
		"providers":              {get: a.Providers},
		"decisions":              {get: a.Decisions},
		"decisions/{id}":         {get: a.Decision},
		"decisions/{id}/capture": {get: a.Capture},
		"events":                 {get: a.Events},
		"route":                  {post: a.Route},
	} {
		routes.Handle(Prefix+path, methods.Or(openai.WriteError))
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		openai.WriteError(w, core.Errorf(core.CodeNotFound, "The control API has no route %s.", core.Clean(r.URL.Path, 100)))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.authorize(w, r) {
			routes.ServeHTTP(w, r)
		}
	})
}
