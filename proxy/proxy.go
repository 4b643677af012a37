// Package proxy is the HTTP surface: the routes, and the guard in front of them.
// Each dialect, and the control API, is a subpackage.
package proxy

import (
	"io"
	"net/http"
	"strings"

	"signalbox/core"
	"signalbox/core/engine"
	"signalbox/proxy/control"
	"signalbox/proxy/exchange"
	"signalbox/proxy/openai"
)

// Options are all that the handler is made from.
type Options struct {
	Engine  *engine.Engine
	Limits  exchange.Limits
	Control http.Handler
	Metrics http.Handler

	Instance       string // this Signalbox's id, by which it knows its own requests
	AnyAddress     bool   // it listens beyond loopback, so clients may know it by any of the machine's addresses
	AllowedHosts   []string
	AllowedOrigins []string
}

// New returns the handler for every route.
func New(options Options) http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	dialect := openai.API{Engine: options.Engine, Limits: options.Limits}

	routes := http.NewServeMux()
	routes.Handle("/v1/chat/completions", exchange.Methods{post: dialect.Chat}.Or(openai.WriteError))
	routes.Handle("/v1/models", exchange.Methods{get: dialect.Models}.Or(openai.WriteError))
	routes.Handle("/v1/models/{$}", exchange.Methods{get: dialect.Models}.Or(openai.WriteError))
	routes.Handle("/metrics", exchange.Methods{get: func(w http.ResponseWriter, r *http.Request) {
		if _, problem := options.Limits.Keys.Find(r); problem != nil {
			openai.WriteError(w, problem)
			return
		}
		options.Metrics.ServeHTTP(w, r)
	}}.Or(openai.WriteError))
	routes.Handle("/healthz", exchange.Methods{get: healthy}.Or(openai.WriteError))
	routes.Handle("/readyz", exchange.Methods{get: ready(options.Engine)}.Or(openai.WriteError))
	routes.Handle(control.Prefix, options.Control)
	routes.HandleFunc("/", notFound)

	model := exchange.Methods{get: dialect.Model}.Or(openai.WriteError)
	return &guard{Options: options, next: func(w http.ResponseWriter, r *http.Request) {
		// The mux would tidy an id that is a file's path, such as /models/a.gguf.
		if id, found := strings.CutPrefix(r.URL.Path, "/v1/models/"); found && id != "" {
			r.SetPathValue("id", id)
			model.ServeHTTP(w, r)
			return
		}
		routes.ServeHTTP(w, r)
	}}
}

func notFound(w http.ResponseWriter, r *http.Request) {
	openai.WriteError(w, core.Errorf(core.CodeNotFound, "There is no route %s. Chat is at /v1/chat/completions: set the client's base URL to http://%s/v1.",
		core.Clean(r.URL.Path, 100), r.Host))
}

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func ready(e *engine.Engine) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-e.Ready():
			healthy(w, r)
		default:
			http.Error(w, "looking for providers", http.StatusServiceUnavailable)
		}
	}
}
