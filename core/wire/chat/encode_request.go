package chat

import (
	"slices"

	"signalbox/core"
	"signalbox/core/wire/rawjson"
)

// Quirks are the ways in which a server departs from OpenAI's own.
type Quirks struct {
	// PlainToolChoice means that it ignores or refuses a tool_choice that names a tool.
	PlainToolChoice bool
	// SchemaOnly means that it ignores or refuses JSON mode without a schema.
	SchemaOnly bool
	// EffortInTemplate means that thinking is set through chat_template_kwargs.
	EffortInTemplate bool
}

type encoder struct {
	*rawjson.Builder
	to      core.Target
	quirks  Quirks
	ignored core.Names
}

// EncodeRequest builds an upstream body, and names the members that it left out.
func EncodeRequest(r *core.Request, to core.Target, quirks Quirks) (body []byte, ignored []string) {
	e := encoder{Builder: rawjson.NewBuilder(r.Size()), to: to, quirks: quirks}
	e.Object("").String("model", to.Model.ID)
	if r.Stream {
		e.Bool("stream", true).Object("stream_options").Bool("include_usage", true).EndObject()
	}
	messages := core.WithTextResults(r.Messages)
	if to.Model.Locality == core.Local {
		messages = core.WithOneSystemMessage(messages)
	}
	e.Array("messages")
	for i := range messages {
		e.message(&messages[i])
	}
	e.EndArray()
	e.tools(r)
	e.format(r.Format)
	e.effort(r)
	e.sampling(r.Sampling)
	if r.NoStore && to.Model.Locality == core.Remote {
		if to.Fields.Sends(core.Field{Name: "store"}) {
			e.Bool("store", false)
		} else {
			e.ignored.Add("store")
		}
	}
	e.extra("", r.Extra)
	return e.EndObject().Bytes, e.ignored
}

func (e *encoder) extra(path string, fields []core.Field) {
	e.Fields(e.to.Fields.Sift(fields, path, &e.ignored))
}

func (e *encoder) message(m *core.Message) {
	e.Object("").String("role", string(m.Role))
	switch {
	case len(m.Parts) == 0 && len(m.Calls) > 0:
		e.Null("content")
	case len(m.Parts) == 0, len(m.Parts) == 1 && m.Parts[0].Kind == core.PartText:
		e.Text("content", m.JoinedText())
	default:
		e.Array("content")
		for _, part := range m.Parts {
			e.part(part)
		}
		e.EndArray()
	}
	e.unlessLacked("name", m.Name)
	e.unlessLacked("reasoning_content", m.Reasoning)
	e.TextIfAny("tool_call_id", m.CallID)
	if len(m.Calls) > 0 {
		e.Array("tool_calls")
		for _, call := range m.Calls {
			e.Object("").TextIfAny("id", call.ID)
			writeFunction(e.Builder, call.Name, call.Arguments)
			e.extra("messages.tool_calls.", call.Extra)
			e.EndObject()
		}
		e.EndArray()
	}
	e.extra("messages.", m.Extra)
	e.EndObject()
}

func (e *encoder) unlessLacked(key string, text core.Text) {
	if len(text) > 0 && slices.Contains(e.to.Fields.Lacks, "messages."+key) {
		e.ignored.Add("messages." + key)
	} else {
		e.TextIfAny(key, text)
	}
}

func writeFunction(b *rawjson.Builder, name, arguments core.Text) {
	b.String("type", "function").Object("function").Text("name", name).Text("arguments", arguments).EndObject()
}

func (e *encoder) part(part core.Part) {
	open := func(kind string) *rawjson.Builder { return e.String("type", kind).Object(kind) }
	e.Object("")
	switch part.Kind {
	case core.PartText:
		e.String("type", "text").Text("text", part.Data)
	case core.PartImage:
		open("image_url").Text("url", core.Text("data:"), part.Media, core.Text(";base64,"), part.Data).TextIfAny("detail", part.Detail).EndObject()
	case core.PartImageLink:
		open("image_url").Text("url", part.Data).TextIfAny("detail", part.Detail).EndObject()
	case core.PartAudio:
		open("input_audio").Text("data", part.Data).Text("format", part.Media).EndObject()
	case core.PartFile:
		open("file").Text("file_data", part.Data).TextIfAny("filename", part.Media).EndObject()
	}
	e.EndObject()
}

func (e *encoder) tools(r *core.Request) {
	if len(r.Tools) == 0 {
		return
	}
	e.Array("tools")
	for _, tool := range r.Tools {
		e.Object("").String("type", "function").Object("function").
			Text("name", tool.Name).TextIfAny("description", tool.Description).Raw("parameters", tool.Parameters)
		if tool.Strict {
			e.Bool("strict", true)
		}
		e.EndObject().EndObject()
	}
	e.EndArray()
	switch {
	case r.ToolChoice == core.ToolNamed && !e.quirks.PlainToolChoice:
		e.Object("tool_choice").String("type", "function").Object("function").Text("name", r.Tools[0].Name).EndObject().EndObject()
	case r.ToolChoice != core.ToolsOptional:
		e.String("tool_choice", "required")
	}
	if r.Calls != core.CallsUnstated {
		e.Bool("parallel_tool_calls", r.Calls == core.CallsParallel)
	}
}

func (e *encoder) format(format core.Format) {
	switch {
	case format.Kind == core.FormatText:
		return
	case format.Kind == core.FormatJSON && !e.quirks.SchemaOnly:
		e.Object("response_format").String("type", "json_object").EndObject()
		return
	case format.Kind == core.FormatJSON:
		format.Schema = core.JSON(`{"type":"object"}`)
	}
	if len(format.Name) == 0 {
		format.Name = core.Text("answer")
	}
	e.Object("response_format").String("type", "json_schema").Object("json_schema").
		Text("name", format.Name).TextIfAny("description", format.Description).Raw("schema", format.Schema)
	if format.Strict {
		e.Bool("strict", true)
	}
	e.EndObject().EndObject()
}

func (e *encoder) effort(r *core.Request) {
	const kwargs = "chat_template_kwargs"
	switch {
	case r.Effort == "":
	case !e.quirks.EffortInTemplate && r.Resolve == core.EffortPreferred:
		e.ignored.Add("reasoning_effort")
	case !e.quirks.EffortInTemplate:
		e.String("reasoning_effort", string(r.Effort))
	case slices.ContainsFunc(r.Extra, func(field core.Field) bool { return field.Name == kwargs }):
		e.ignored.Add("reasoning_effort") // the client's own template settings win
	case r.Effort == core.EffortNone:
		e.Object(kwargs).Bool("enable_thinking", false).EndObject()
	default:
		e.Object(kwargs).Bool("enable_thinking", true).String("reasoning_effort", string(r.Effort)).EndObject()
	}
}

func (e *encoder) sampling(s core.Sampling) {
	WriteSampling(e.Builder, s)
	if s.MaxTokens > 0 {
		field := "max_tokens" // which every local server knows
		if e.to.Model.Locality == core.Remote && s.MaxTokensField != "" {
			field = s.MaxTokensField
		}
		e.Int(field, s.MaxTokens)
	}
	WriteLogprobs(e.Builder, s)
}

// WriteSampling writes the settings whose names other formats have borrowed.
func WriteSampling(b *rawjson.Builder, s core.Sampling) {
	b.Raw("temperature", s.Temperature).Raw("top_p", s.TopP).Raw("seed", s.Seed).
		Raw("presence_penalty", s.PresencePenalty).Raw("frequency_penalty", s.FrequencyPenalty)
	if len(s.Stop) > 0 {
		b.Array("stop")
		for _, stop := range s.Stop {
			b.Text("", stop)
		}
		b.EndArray()
	}
}

// WriteLogprobs asks for token probabilities, if the client did.
func WriteLogprobs(b *rawjson.Builder, s core.Sampling) {
	if s.Logprobs {
		b.Bool("logprobs", true)
	}
	b.Raw("top_logprobs", s.TopLogprobs)
}
