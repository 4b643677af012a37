package messages

import (
	"bytes"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/frames"
	"signalbox/core/wire/rawjson"
)

// A ReplyDecoder turns a provider's events, or its one whole message, into ours.
type ReplyDecoder struct {
	frames.Emitter

	calls                       map[int]int // our number for the call in each block
	fresh, read, written, dwell int         // tokens of input; dwell is those written to stay an hour
}

// Read decodes a whole answer. finished is called once the stop reason has come.
func (d *ReplyDecoder) Read(source *frames.Reader, finished func()) error {
	return d.ReadEvents(source, finished, func(frame []byte) error {
		if string(frame) == "[DONE]" { // as some gateways end
			return nil
		}
		return d.Frame(frame, d.event)
	})
}

func (d *ReplyDecoder) event(v rawjson.Value) error {
	if problem := v.Get("error"); !problem.Empty() {
		return frames.FailureIn(problem)
	}
	switch v.Get("type").String() {
	case "message":
		for index, block := range v.Get("content").Items() {
			if err := d.block(index, block); err != nil {
				return err
			}
		}
		d.account(v.Get("usage"))
		return d.stop(v)
	case "message_start":
		d.account(v.Get("message").Get("usage"))
	case "content_block_start":
		return d.block(v.Get("index").Count(), v.Get("content_block"))
	case "content_block_delta":
		return d.delta(v.Get("index").Count(), v.Get("delta"))
	case "message_delta":
		d.account(v.Get("usage"))
		return d.stop(v.Get("delta"))
	case "content_block_stop", "message_stop", "ping":
	default:
		if v.Get("message").Kind() == rawjson.String { // llama-server's errors have no envelope
			return frames.FailureIn(v)
		}
	}
	return nil
}

func (d *ReplyDecoder) block(index int, v rawjson.Value) error {
	switch kind := blockKind(v.Get("type").String()); kind {
	case blockText, blockThinking:
		d.texts(v)
	case blockSealed:
		d.Text(core.EventSealed, v.Get("data"))
	case blockCall:
		if d.calls == nil {
			d.calls = map[int]int{}
		}
		number := len(d.calls)
		d.calls[index] = number
		d.Emit(core.Event{Kind: core.EventCall, Call: number, Key: v.Get("id").String(), Data: v.Get("name").Text()})
		if input := v.Get("input"); !input.Empty() {
			d.Emit(core.Event{Kind: core.EventArguments, Call: number, Data: wire.Arguments(input)})
		}
	default:
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: "the answer holds a block of the type " + string(kind) + ", which Signalbox cannot pass on"}
	}
	return nil
}

func (d *ReplyDecoder) texts(v rawjson.Value) {
	d.Text(core.EventText, v.Get("text"))
	d.Text(core.EventReasoning, v.Get("thinking"))
	d.Text(core.EventSignature, v.Get("signature"))
}

func (d *ReplyDecoder) delta(index int, v rawjson.Value) error {
	arguments := v.Get("partial_json").Text()
	if len(arguments) == 0 {
		d.texts(v)
		d.Repeatable(rawjson.Value{})
		return nil
	}
	number, started := d.calls[index]
	if !started {
		return &core.Failure{Outcome: core.OutcomeBadReply, Message: "the answer holds arguments that belong to no tool call"}
	}
	d.Emit(core.Event{Kind: core.EventArguments, Call: number, Data: arguments})
	return nil
}

func (d *ReplyDecoder) stop(v rawjson.Value) error {
	switch reason := v.Get("stop_reason").String(); reason {
	case "":
	case "end_turn", "stop_sequence":
		d.Result.Finish, d.Result.StopText = core.FinishStop, bytes.Clone(v.Get("stop_sequence").Text())
	case "tool_use":
		d.Result.Finish = core.FinishToolCalls
	case "max_tokens", "model_context_window_exceeded":
		d.Result.Finish = core.FinishLength
	case "refusal":
		d.Result.Finish = core.FinishFiltered
	default:
		return &core.Failure{Outcome: core.OutcomeBrokenStream, Message: "the provider left the answer unfinished: " + reason}
	}
	return nil
}

// account takes in counts, each of which is a total so far.
func (d *ReplyDecoder) account(usage rawjson.Value) {
	if usage.Empty() {
		return
	}
	update := func(count *int, v rawjson.Value) {
		if v.Present() {
			*count = v.Count()
		}
	}
	update(&d.fresh, usage.Get("input_tokens"))
	update(&d.read, usage.Get("cache_read_input_tokens"))
	update(&d.written, usage.Get("cache_creation_input_tokens"))
	update(&d.dwell, usage.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	d.Result.Usage = &core.Usage{
		InputTokens: d.fresh + d.read + d.written, CachedTokens: d.read, CacheWrites: d.written,
		OutputTokens: usage.Get("output_tokens").Count(), ReasoningTokens: usage.Get("output_tokens_details").Get("thinking_tokens").Count(),
	}
	// A write costs a quarter more than plain input, and one that stays an hour twice as much.
	d.Result.Surcharge = (d.written + 3*d.dwell) / 4
}
