package exchange

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"signalbox/core"
)

// ModelPath is followed by a model's id, which is then the request's path value "id".
const ModelPath = "/v1/models/"

// Routes are those of one dialect.
type Routes struct {
	Envelope Envelope
	Paths    map[string]Methods
}

// Methods holds a route's handler for each method.
type Methods map[string]http.HandlerFunc

// Or serves the methods, and refuses any other. The mux could, but not in the dialect's envelope.
func (m Methods) Or(refuse func(http.ResponseWriter, *core.Error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		method := r.Method
		if method == http.MethodHead {
			method = http.MethodGet
		}
		if handle := m[method]; handle != nil {
			handle(w, r)
			return
		}
		allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
		w.Header().Set("Allow", allowed)
		refuse(w, core.Errorf(core.CodeWrongMethod, "This route takes %s.", allowed))
	}
}
