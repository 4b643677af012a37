package chat

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/frames"
	"signalbox/core/wire/rawjson"
)

// A ReplyDecoder turns a provider's chunks, or its one whole reply, into events.
type ReplyDecoder struct {
	frames.Emitter
	Task core.Task

	calls []upstreamCall
}

// upstreamCall is how the provider refers to a call. Our number for it is its place in the list.
type upstreamCall struct {
	index    int
	id, name string
	closed   bool // its arguments so far end in a brace
}

// Read decodes a whole answer. finished is called once the finish reason has come.
func (d *ReplyDecoder) Read(source *frames.Reader, finished func()) error {
	if d.Task == core.TaskEmbed {
		return d.ReadVectors(source, "data", d.chunk)
	}
	return d.ReadEvents(source, finished, func(frame []byte) error {
		if string(frame) != "[DONE]" {
			return d.Frame(frame, d.chunk)
		}
		halfACall := slices.ContainsFunc(d.calls, func(call upstreamCall) bool { return !call.closed })
		if d.Result.Finish == "" && (d.Events() == 0 || halfACall) {
			return frames.Cut()
		}
		d.Result.Finish = cmp.Or(d.Result.Finish, core.FinishStop)
		return nil
	})
}

func (d *ReplyDecoder) chunk(chunk rawjson.Value) error {
	choice := chunk.Get("choices").First()
	if problem := chunk.Get("error").Or(choice.Get("error")); !problem.Empty() {
		return frames.FailureIn(problem)
	}
	usage, timings := chunk.Get("usage"), chunk.Get("timings")
	d.account(usage, timings)

	whole := choice.Get("message")
	d.delta(choice.Get("delta").Or(whole), whole.Present())
	if d.Task == core.TaskComplete {
		whole = choice.Get("text")
		d.Text(core.EventText, whole)
	}
	d.JSON(core.EventLogprobs, 0, "", choice.Get("logprobs").Get("content"))

	switch finish := choice.Get("finish_reason").String(); finish {
	case "":
		if d.Whole && whole.Present() {
			d.Result.Finish = core.FinishStop
		} else if !usage.Present() && !timings.Present() {
			d.Repeatable(chunk.Get("obfuscation"))
		}
	case "error", "abort", "insufficient_system_resource":
		return &core.Failure{Outcome: core.OutcomeBrokenStream, Message: "the provider gave up on the answer: " + finish}
	case "eos", "eos_token", "end_turn", "stop_sequence", "function_call", "tool_use": // the engine knows whether there were calls
		d.Result.Finish = core.FinishStop
	case "max_tokens", "model_length":
		d.Result.Finish = core.FinishLength
	default:
		d.Result.Finish = core.Finish(core.Clean(finish, 32))
	}
	return nil
}

func (d *ReplyDecoder) account(usage, timings rawjson.Value) {
	if !usage.Empty() {
		d.Result.Usage = &core.Usage{
			InputTokens:     usage.Get("prompt_tokens").Count(),
			OutputTokens:    usage.Get("completion_tokens").Count(),
			CachedTokens:    usage.Get("prompt_tokens_details").Get("cached_tokens").Count(),
			ReasoningTokens: usage.Get("completion_tokens_details").Get("reasoning_tokens").Count(),
		}
	}
	if cost := usage.Get("cost"); cost.Kind() == rawjson.Number && cost.Float() >= 0 { // OpenRouter's
		d.Result.Billed = new(core.FromUSD(cost.Float()))
	}
	if timings.Present() { // llama.cpp's
		d.Result.Prompt = timings.Get("prompt_ms").Duration(time.Millisecond)
		d.Result.Answer = timings.Get("predicted_ms").Duration(time.Millisecond)
	}
}

func (d *ReplyDecoder) delta(delta rawjson.Value, whole bool) {
	for _, name := range [...]string{"reasoning_content", "reasoning", "thinking"} {
		if reasoning := delta.Get(name); len(reasoning.Text()) > 0 {
			d.Text(core.EventReasoning, reasoning) // some servers say it under two names
			break
		}
	}
	content := delta.Get("content")
	d.Text(core.EventText, content)
	for _, part := range content.Items() {
		d.Text(core.EventText, part.Get("text"))
		for _, thought := range part.Get("thinking").Items() {
			d.Text(core.EventReasoning, thought.Get("text"))
		}
	}
	d.Text(core.EventRefusal, delta.Get("refusal"))
	for _, call := range delta.Get("tool_calls").Items() {
		if d.Failed() {
			return
		}
		d.call(call, whole)
	}
	for key, value := range delta.Members() {
		switch string(key) {
		case "role", "content", "refusal", "tool_calls", "reasoning_content", "reasoning", "thinking":
		default:
			d.JSON(core.EventExtra, 0, string(key), value)
		}
	}
}

func (d *ReplyDecoder) call(call rawjson.Value, whole bool) {
	function := call.Get("function")
	name, text := function.Get("name").Text(), wire.Arguments(function.Get("arguments"))
	number, known := d.findCall(call, name, text)
	if !known && len(name)+len(text) == 0 {
		return // its name comes in a later fragment
	}
	if whole || !known {
		number = len(d.calls)
		id := call.Get("id").String()
		d.calls = append(d.calls, upstreamCall{index: call.Get("index").Count(), id: id, name: string(name)})
		d.Emit(core.Event{Kind: core.EventCall, Call: number, Key: id, Data: name})
	}
	if len(text) > 0 {
		d.calls[number].closed = text[len(text)-1] == '}'
		d.Emit(core.Event{Kind: core.EventArguments, Call: number, Data: text})
	}
	for key, value := range call.Members() {
		if name := string(key); name != "index" && name != "id" && name != "type" && name != "function" {
			d.JSON(core.EventCallExtra, number, name, value)
		}
	}
}

// findCall finds the call that a fragment continues. Servers leave out indexes
// and ids, give every call index 0, or repeat the id and name in each fragment.
func (d *ReplyDecoder) findCall(fragment rawjson.Value, name, arguments core.Text) (number int, known bool) {
	index, id := fragment.Get("index"), fragment.Get("id").String()
	indexed, wanted := index.Present(), index.Count()
	for number, call := range slices.Backward(d.calls) {
		switch {
		case indexed && wanted != call.index:
		case len(name) == 0:
			return number, true
		case id != "" && id != call.id, string(name) != call.name:
			return 0, false
		default:
			return number, !call.closed || !bytes.HasPrefix(arguments, []byte("{"))
		}
	}
	return 0, false
}
