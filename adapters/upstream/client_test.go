package upstream

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestOnlyARemoteProviderUsesTheEnvironmentsProxy(t *testing.T) {
	for _, c := range []struct {
		url              string
		vouched, proxied bool
	}{{"http://0.0.0.0:1", false, false}, {"http://studio.invalid", true, false}, {"https://hosted.invalid", false, true}} {
		address, _ := ParseURL(c.url)
		client := New(Options{URL: address, Vouched: c.vouched})
		if (client.prompts.Proxy != nil) != c.proxied || (client.probes.Proxy != nil) != c.proxied {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestARefusalOnceConnectedSendsNoByteOfThePrompt(t *testing.T) {
	var heard []byte
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { heard, _ = io.ReadAll(r.Body) }))
	address, _ := ParseURL(server.URL)
	client, refusal := New(Options{URL: address, ConnectTimeout: time.Second}), errors.New("refused")

	prompt := Prompt{Endpoint: address, Body: []byte("prompt"), Permit: func() error { return refusal }}
	err := client.Send(t.Context(), prompt, nil, nil)
	server.Close()
	if !errors.Is(err, refusal) || len(heard) > 0 {
		t.Errorf("the server heard %q, and the error is %v", heard, err)
	}
}
