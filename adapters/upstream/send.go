package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/frames"
)

const (
	maxErrorBody = 16 << 10
	// linger is how long a provider may take to send its usage and close, once its answer is finished.
	linger = time.Second
)

// A Prompt is a body on its way to one route.
type Prompt struct {
	Endpoint *url.URL
	Body     []byte // which is the client's to reuse, once sent
	Stream   bool
	Via      []string
	Permit   func() error // see core.Target
	// HoldLocal asks the next Signalbox, if that is what the provider is, to keep the prompt local.
	HoldLocal bool
	// LastOnConnection is for a server that closes the connection after an answer, and does not say so.
	LastOnConnection bool
}

// A Decode reads an answer's frames. It calls finished once the answer is whole.
type Decode func(source *frames.Reader, finished func()) error

// Send posts a prompt and decodes the answer. The sink is flushed whenever the provider has nothing more buffered.
func (c *Client) Send(ctx context.Context, prompt Prompt, sink core.Sink, decode Decode) error {
	err := c.send(ctx, prompt, sink, decode)
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		failure.Message = c.scrubber.Replace(failure.Message)
	}
	return err
}

func (c *Client) send(ctx context.Context, prompt Prompt, sink core.Sink, decode Decode) error {
	answer := new(answerBody)
	if prompt.Stream {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: answer.gotConn})
	}
	reply, err := c.post(ctx, prompt) //nolint:bodyclose // it is, below
	if err != nil {
		return err
	}
	defer reply.Body.Close()

	var closer *time.Timer
	closeSoon := func() {
		if closer == nil {
			closer = time.AfterFunc(linger, func() { _ = reply.Body.Close() })
		}
	}
	defer func() {
		if closer != nil {
			closer.Stop()
		}
	}()

	if status := reply.StatusCode; status != http.StatusOK {
		closeSoon()
		body, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBody))
		if status/100 == 3 {
			body = []byte("it asked for a redirect, which is never followed; correct the provider's url")
		}
		failure := frames.ReadFailure(status, body)
		if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
			failure.RetryAfter = retryAfter(reply.Header.Get("Retry-After"))
		}
		return failure
	}

	answer.Reader = reply.Body
	source := frames.NewReader(answer, c.options.MaxEvent, sink.Flush)
	defer source.Release()
	return decode(source, func() {
		if !source.Ended() {
			closeSoon()
		}
	})
}

func (c *Client) post(ctx context.Context, prompt Prompt) (*http.Response, error) {
	request := http.Request{
		Method: http.MethodPost, URL: prompt.Endpoint, Header: c.headerFor(prompt), Close: prompt.LastOnConnection,
		Body: readerOf(prompt.Body), ContentLength: int64(len(prompt.Body)),
	}
	var gate *gatedBody
	if permit := prompt.Permit; permit != nil {
		gate = &gatedBody{ReadCloser: request.Body, permit: permit}
		request.Body = gate
	}
	// The transport itself, unlike an http.Client, follows no redirect and puts no URL in its errors.
	reply, err := c.prompts.RoundTrip(request.WithContext(ctx))
	if err == nil {
		return reply, nil
	}
	if gate != nil {
		if refusal := gate.refusal.Load(); refusal != nil {
			return nil, *refusal
		}
	}
	if neverConnected(err) {
		return nil, &core.Failure{Outcome: core.OutcomeUnreachable, Message: err.Error()}
	}
	return nil, &core.Failure{Outcome: core.OutcomeBrokenStream, Message: "the connection broke before any answer: " + err.Error()}
}

func (c *Client) headerFor(prompt Prompt) http.Header {
	if len(prompt.Via) == 0 && !prompt.HoldLocal {
		return c.header
	}
	header := c.header.Clone()
	header.Set(wire.ViaHeader, strings.Join(append(slices.Clip(prompt.Via), c.options.Instance), ","))
	if prompt.HoldLocal {
		header.Set(wire.PolicyHeader, string(core.LocalOnly))
	}
	return header
}

// retryAfter reads a number of seconds or a date. An hour is the most that is believed.
func retryAfter(header string) (wait time.Duration) {
	if date, err := http.ParseTime(header); err == nil {
		wait = time.Until(date)
	} else if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		wait = time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	return min(max(wait, 0), time.Hour)
}

func neverConnected(err error) bool {
	if operation, ok := errors.AsType[*net.OpError](err); ok && (operation.Op == "dial" || operation.Op == "proxyconnect") {
		return true
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return badCertificate
}
