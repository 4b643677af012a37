// Package fake is a model server for tests of faults. It records the prompts
// that it gets, and answers as the test scripts it.
package fake

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A Server is safe for concurrent use.
type Server struct {
	*httptest.Server

	mu      sync.Mutex
	routes  map[string]http.HandlerFunc // "" is each route that takes prompts, and "*" every other
	prompts []Prompt
	paths   []string
	back    time.Time // when a restart ends
}

var promptRoutes = []string{"/api/chat", "/api/generate", "/api/embed", "/completions", "/embeddings", "/messages"}

// A Prompt is one request for a model, as it arrived.
type Prompt struct {
	gjson.Result
	Path   string
	Header http.Header
}

// New starts a server with no routes.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{routes: map[string]http.HandlerFunc{"": http.NotFound, "*": http.NotFound}}
	s.Server = httptest.NewServer(s)
	tb.Cleanup(s.Stop)
	return s
}

// Stop closes the port and every connection.
func (s *Server) Stop() {
	_ = s.Listener.Close()
	s.CloseClientConnections()
	s.Close()
}

// Restart drops every connection, and for a while each new one. It keeps the port, which another program could take.
func (s *Server) Restart(outage time.Duration) {
	s.mu.Lock()
	s.back = time.Now().Add(outage)
	s.mu.Unlock()
	s.CloseClientConnections()
}

// Ollama starts a daemon whose models can do everything, within 32768 tokens. A
// model is a name, or an entry of /api/tags.
func Ollama(tb testing.TB, models ...string) *Server {
	tb.Helper()
	return New(tb).Chat(Lines(Line("ok"), LastLine)).
		Route("/api/version", Reply(200, `{"version":"0.24.0"}`)).
		Route("/api/tags", Reply(200, `{"models":`+list(`{"name":%q}`, models)+`}`)).
		Route("/api/ps", Reply(200, `{"models":[]}`)).
		Route("/api/show", Reply(200, `{"capabilities":["completion","tools","vision","thinking"],
			"model_info":{"general.architecture":"a","a.context_length":32768}}`))
}

// Compatible starts an OpenAI-compatible server. The owner "llamacpp" or "vllm" makes it an engine.
func Compatible(tb testing.TB, owner string, models ...string) *Server {
	tb.Helper()
	return New(tb).Chat(Events(Chunk(`{"content":"ok"}`), Finish("stop"), "[DONE]")).
		Route("/v1/models", Reply(200, `{"data":`+list(`{"id":%q,"owned_by":"`+owner+`"}`, models)+`}`))
}

// Anthropic starts a server of the Messages API.
func Anthropic(tb testing.TB, models ...string) *Server {
	tb.Helper()
	return New(tb).Chat(Message("end_turn", Block(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":"ok"}`)...)).
		Route("/v1/models", Reply(200, `{"data":`+list(`{"type":"model","id":%q}`, models)+`}`))
}

// Message streams an answer of the Messages API, with the events of its blocks.
func Message(stopReason string, blocks ...string) http.HandlerFunc {
	return Events(slices.Concat([]string{`{"type":"message_start","message":{"usage":{"input_tokens":7,"output_tokens":1}}}`}, blocks,
		[]string{`{"type":"message_delta","delta":{"stop_reason":"` + stopReason + `"},"usage":{"output_tokens":3}}`, `{"type":"message_stop"}`})...)
}

// Block is the events of one block of a Message.
func Block(index int, start string, deltas ...string) []string {
	events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)}
	for _, delta := range deltas {
		events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta))
	}
	return append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
}

// Tap starts a server that passes all requests on to a real one.
func Tap(tb testing.TB, behind string) *Server {
	tb.Helper()
	relay := Relay(behind)
	return New(tb).Chat(relay).Route("*", relay)
}

// Relay passes a request on to a real server, on a connection of its own.
func Relay(behind string) http.HandlerFunc {
	address, _ := url.Parse(behind)
	relay := httputil.NewSingleHostReverseProxy(address)
	relay.Transport, relay.ErrorLog = &http.Transport{DisableKeepAlives: true}, log.New(io.Discard, "", 0)
	return relay.ServeHTTP
}

func list(format string, models []string) string {
	entries := slices.Clone(models)
	for i, model := range entries {
		if !strings.HasPrefix(model, "{") {
			entries[i] = fmt.Sprintf(format, model)
		}
	}
	return "[" + strings.Join(entries, ",") + "]"
}

// Route sets the handler of a path.
func (s *Server) Route(path string, handler http.HandlerFunc) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = handler
	return s
}

// Chat sets how prompts are answered.
func (s *Server) Chat(handler http.HandlerFunc) *Server { return s.Route("", handler) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil && len(body) == 0 {
		return
	}
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	s.mu.Lock()
	s.paths = append(s.paths, r.URL.Path)
	handler := s.routes[r.URL.Path]
	if slices.ContainsFunc(promptRoutes, func(route string) bool { return strings.HasSuffix(r.URL.Path, route) }) {
		s.prompts = append(s.prompts, Prompt{gjson.ParseBytes(body), r.URL.Path, r.Header})
		handler = s.routes[""]
	} else if handler == nil {
		handler = s.routes["*"]
	}
	if time.Now().Before(s.back) {
		handler = Reset
	}
	s.mu.Unlock()
	handler(w, r)
}

// Prompts returns the prompts so far.
func (s *Server) Prompts() []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// Last returns the last prompt; it is empty if there was none.
func (s *Server) Last() Prompt {
	prompts := append([]Prompt{{}}, s.Prompts()...)
	return prompts[len(prompts)-1]
}

// Forget drops what has been recorded, for a test that sends very many prompts.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts, s.paths = nil, nil
}

// Paths returns the path of every request so far.
func (s *Server) Paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.paths)
}

// Reply answers with one JSON body.
func Reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Raw sends each piece as it stands, in a write of its own.
func Raw(pieces ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, piece := range pieces {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// Events sends server-sent events.
func Events(data ...string) http.HandlerFunc { return framed("data: %s\n\n", data) }

// Lines sends lines of JSON.
func Lines(lines ...string) http.HandlerFunc { return framed("%s\n", lines) }

func framed(format string, frames []string) http.HandlerFunc {
	pieces := make([]string, len(frames))
	for i, frame := range frames {
		pieces[i] = fmt.Sprintf(format, frame)
	}
	return Raw(pieces...)
}

// Then runs handlers one after another.
func Then(steps ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, step := range steps {
			step(w, r)
		}
	}
}

// Reset drops the connection.
func Reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Hang says nothing until the caller hangs up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Until says nothing until the channel closes, or the caller hangs up.
func Until(released <-chan struct{}) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
		case <-r.Context().Done():
		}
	}
}

// Chunk is an OpenAI chunk with the delta.
func Chunk(delta string) string {
	return `{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":` + delta + `,"finish_reason":null}]}`
}

// Finish is the OpenAI chunk that ends an answer.
func Finish(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

// Line is an Ollama line with the text.
func Line(text string) string {
	return `{"created_at":"2027-01-01T00:00:00Z","message":{"role":"assistant","content":"` + text + `"},"done":false}`
}

// LastLine is the Ollama line that ends an answer.
const LastLine = `{"message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","prompt_eval_count":7,"eval_count":3}`

// ListenAt serves at one more address, as if the server had been started there.
func (s *Server) ListenAt(tb testing.TB, address string) *Server {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", address)
	if err != nil {
		tb.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	tb.Cleanup(server.Close)
	return s
}
