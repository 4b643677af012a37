package proxy

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/proxy/exchange"
)

// guard keeps web pages, and requests that have come full circle, from the routes. It reports whether the request is still to be answered.
func (p *router) guard(w http.ResponseWriter, r *http.Request, envelope exchange.Envelope) bool {
	header := w.Header()
	header["Server"] = []string{wire.ServerName}
	if problem := p.check(r); problem != nil {
		envelope.Refuse(w, problem)
		return false
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", exchange.ExposedHeaders)
		header.Set("Vary", "Origin")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
			header["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
			header.Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
			return false
		}
	}
	return true
}

func (p *router) check(r *http.Request) *core.Error {
	// A page can point its own name at this machine, but its requests still bear that name.
	if !p.ownHost(r.Host) {
		return core.Errorf(core.CodeForeignHost, "The Host header does not name this machine. Use 127.0.0.1 or localhost, or list the name in allowed_hosts.")
	}
	for _, origin := range r.Header["Origin"] {
		if !slices.Contains(p.AllowedOrigins, strings.ToLower(origin)) {
			return core.Errorf(core.CodeForeignOrigin, "Web pages may not use Signalbox unless allowed_origins in the config lists their origin.")
		}
	}
	if via := exchange.Via(r); len(via) == exchange.MaxHops || slices.Contains(via, p.Instance) {
		return core.Errorf(core.CodeLoop, "The request has looped back to this Signalbox. Correct the url of the provider that leads here.")
	}
	return nil
}

func (p *router) ownHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || p.AnyAddress && !ip.IsUnspecified()) {
		return true
	}
	return strings.EqualFold(host, "localhost") || slices.ContainsFunc(p.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold(allowed, host) || strings.EqualFold(allowed, hostPort)
	})
}
