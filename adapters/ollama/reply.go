package ollama

import (
	"context"
	"errors"
	"io"
	"net/url"
	"time"

	"signalbox/adapters/upstream"
	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/frames"
	"signalbox/core/wire/rawjson"
)

// A driver sends prompts to the daemon's own routes. The library's own Chat is not used: it
// allocates 8 MB a call, and takes a cut stream for a whole one.
type driver struct {
	client *upstream.Client
	routes map[core.Task]*url.URL
}

func newDriver(client *upstream.Client) *driver {
	return &driver{client, map[core.Task]*url.URL{
		core.TaskChat: client.Root("/api/chat"), core.TaskComplete: client.Root("/api/generate"), core.TaskEmbed: client.Root("/api/embed"),
	}}
}

func (d *driver) Send(ctx context.Context, body []byte, to core.Target, sink core.Sink) (core.Result, error) {
	decoder := decoder{task: to.Task, pinned: to.Model.Locality == core.Local}
	decoder.Sink = sink
	err := d.client.Send(ctx, upstream.Prompt{Endpoint: d.routes[to.Task], Body: body, Stream: to.Stream, Via: to.Via, Permit: to.Permit}, sink, decoder.read)
	return decoder.Result, err
}

// A decoder turns lines of JSON into events.
type decoder struct {
	frames.Emitter
	task   core.Task
	pinned bool
	calls  int
}

func (d *decoder) read(source *frames.Reader, finished func()) error {
	if d.task == core.TaskEmbed {
		return d.ReadVectors(source, "embeddings", d.line)
	}
	for {
		line, err := source.Line()
		switch {
		case d.Result.Finish != "" && err != nil:
			return nil
		case errors.Is(err, io.EOF):
			return frames.Cut()
		case err != nil:
			return err
		case len(line) == 0 || d.Result.Finish != "": // reading to the end keeps the connection
			continue
		}
		if err := d.Frame(line, d.line); err != nil {
			return err
		}
		if d.Result.Finish != "" {
			finished()
		}
	}
}

func (d *decoder) line(line rawjson.Value) error {
	if problem := line.Get("error"); !problem.Empty() {
		return frames.FailureIn(problem)
	}
	if d.pinned && !line.Get("remote_host").Empty() {
		return &core.Failure{Outcome: core.OutcomeForwarded, Message: "the daemon ignored the pin and forwarded the prompt to a remote host; " +
			"the model now counts as remote. Upgrade Ollama, and start it with OLLAMA_NO_CLOUD=1"}
	}
	message := line.Get("message")
	d.Text(core.EventReasoning, message.Get("thinking"))
	d.Text(core.EventText, message.Get("content").Or(line.Get("response")))
	for _, call := range message.Get("tool_calls").Items() {
		function := call.Get("function")
		d.Emit(core.Event{Kind: core.EventCall, Call: d.calls, Key: call.Get("id").String(), Data: function.Get("name").Text()})
		if arguments := wire.Arguments(function.Get("arguments")); len(arguments) > 0 {
			d.Emit(core.Event{Kind: core.EventArguments, Call: d.calls, Data: arguments})
		}
		d.calls++
	}
	d.JSON(core.EventLogprobs, 0, "", line.Get("logprobs"))

	if !line.Get("done").True() && d.task != core.TaskEmbed {
		d.Repeatable(line.Get("created_at"))
		return nil
	}
	return d.done(line)
}

func (d *decoder) done(line rawjson.Value) error {
	switch reason := line.Get("done_reason"); {
	case reason.Is("length"):
		d.Result.Finish = core.FinishLength
	case reason.Is("stop"), reason.Empty():
		d.Result.Finish = core.FinishStop
	default:
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: "the daemon gave no answer, and ended with: " + reason.String()}
	}
	if input, output := line.Get("prompt_eval_count"), line.Get("eval_count"); input.Present() || output.Present() {
		d.Result.Usage = &core.Usage{InputTokens: input.Count(), OutputTokens: output.Count(), CachedTokens: line.Get("prompt_eval_cached_count").Count()}
	}
	d.Result.Load = line.Get("load_duration").Duration(time.Nanosecond)
	d.Result.Prompt = line.Get("prompt_eval_duration").Duration(time.Nanosecond)
	d.Result.Answer = line.Get("eval_duration").Duration(time.Nanosecond)
	return nil
}
