package chat

import (
	"strings"

	"signalbox/core"
	"signalbox/core/wire/rawjson"
)

// KeepAlive is a frame that clients skip.
const KeepAlive = ": keep-alive\n\n"

// open writes what every reply and chunk starts with.
func open(b *rawjson.Builder, object string, d *core.Decision) *rawjson.Builder {
	return b.Object("").Text("id", core.Text("chatcmpl-"), core.Text(strings.TrimPrefix(d.ID, "req_"))).
		String("object", object).Int("created", int(d.Time.Unix())).String("model", d.Selected.Model)
}

func textField(kind core.EventKind) string {
	switch kind {
	case core.EventReasoning:
		return "reasoning_content"
	case core.EventRefusal:
		return "refusal"
	default:
		return "content"
	}
}

func writeUsage(b *rawjson.Builder, usage *core.Usage) {
	b.Object("usage").Int("prompt_tokens", usage.InputTokens).Int("completion_tokens", usage.OutputTokens).
		Int("total_tokens", usage.InputTokens+usage.OutputTokens)
	if usage.CachedTokens > 0 {
		b.Object("prompt_tokens_details").Int("cached_tokens", usage.CachedTokens).EndObject()
	}
	if usage.ReasoningTokens > 0 {
		b.Object("completion_tokens_details").Int("reasoning_tokens", usage.ReasoningTokens).EndObject()
	}
	b.EndObject()
}

// WriteError writes OpenAI's error envelope.
func WriteError(b *rawjson.Builder, kind string, err *core.Error) {
	b.Object("").Object("error").String("message", err.Message).String("type", kind)
	if err.Param != "" {
		b.String("param", err.Param)
	} else {
		b.Null("param")
	}
	b.String("code", string(err.Code)).EndObject().EndObject()
}

// A StreamEncoder writes an answer as server-sent chunks.
type StreamEncoder struct {
	Out          *rawjson.Builder
	IncludeUsage bool

	head     string // a chunk up to its choices
	textHead string // a chunk up to the inside of its delta
}

const (
	firstChoice = `[{"index":0,"delta":{`
	unfinished  = `},"finish_reason":null}]}` + "\n\n"
)

// Begin writes the chunk that names the role.
func (e *StreamEncoder) Begin(d *core.Decision) {
	head := open(rawjson.NewBuilder(256).Literal("data: "), "chat.completion.chunk", d).Literal(`,"choices":` + firstChoice)
	e.textHead = string(head.Bytes)
	e.head = strings.TrimSuffix(e.textHead, firstChoice)
	e.Out.Literal(e.textHead).Literal(`"role":"assistant","content":""` + unfinished)
}

// Write writes one event as one chunk.
func (e *StreamEncoder) Write(event core.Event) {
	if event.Kind == core.EventSignature || event.Kind == core.EventSealed {
		return // the format has no place for them, and the provider does without
	}
	b := e.Out.Literal(e.textHead)
	call := func() *rawjson.Builder { return b.Array("tool_calls").Object("").Int("index", event.Call) }
	switch event.Kind {
	case core.EventText, core.EventReasoning, core.EventRefusal:
		b.Text(textField(event.Kind), event.Data)
	case core.EventCall:
		writeFunction(call().String("id", event.Key), event.Data, nil)
		b.EndObject().EndArray()
	case core.EventArguments:
		call().Object("function").Text("arguments", event.Data).EndObject().EndObject().EndArray()
	case core.EventCallExtra:
		call().Key(event.Key).Raw("", event.Data).EndObject().EndArray()
	case core.EventExtra:
		b.Key(event.Key).Raw("", event.Data)
	case core.EventLogprobs:
		b.EndObject().Object("logprobs").Raw("content", event.Data)
	default:
	}
	b.Literal(unfinished)
}

// End writes the finish reason, the usage if it was asked for, and [DONE].
func (e *StreamEncoder) End(result core.Result) {
	e.Out.Literal(e.textHead).EndObject().String("finish_reason", string(result.Finish)).Literal("}]}\n\n")
	if e.IncludeUsage && result.Usage != nil {
		writeUsage(e.Out.Literal(e.head).Literal("[]"), result.Usage)
		e.Out.Literal("}\n\n")
	}
	e.Out.Literal("data: [DONE]\n\n")
}

// Fail ends a stream with an error in place of a finish reason and [DONE].
func (e *StreamEncoder) Fail(kind string, err *core.Error) {
	WriteError(e.Out.Literal("data: "), kind, err)
	e.Out.Literal("\n\n")
}

// WriteWhole writes a finished answer as one chat completion.
func WriteWhole(b *rawjson.Builder, d *core.Decision, answer *core.Answer, result core.Result) {
	open(b, "chat.completion", d).Array("choices").Object("").Int("index", 0).Object("message").String("role", "assistant")
	if len(answer.Text) == 0 && len(answer.Calls)+len(answer.Refusal) > 0 {
		b.Null("content")
	} else {
		b.Text("content", answer.Text)
	}
	b.TextIfAny("reasoning_content", answer.Reasoning).TextIfAny("refusal", answer.Refusal)
	if len(answer.Calls) > 0 {
		b.Array("tool_calls")
		for _, call := range answer.Calls {
			writeFunction(b.Object("").Text("id", call.ID), call.Name, call.Arguments)
			b.Fields(call.Extra).EndObject()
		}
		b.EndArray()
	}
	b.Fields(answer.Extra).EndObject()
	if len(answer.Logprobs) > 0 {
		b.Object("logprobs").Raw("content", answer.Logprobs).EndObject()
	} else {
		b.Null("logprobs")
	}
	b.String("finish_reason", string(result.Finish)).EndObject().EndArray()
	if result.Usage != nil {
		writeUsage(b, result.Usage)
	}
	b.EndObject()
}
