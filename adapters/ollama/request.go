package ollama

import (
	"bytes"
	"fmt"
	"slices"

	"signalbox/core"
	"signalbox/core/wire/chat"
	"signalbox/core/wire/rawjson"
)

// fieldRules names the sampling fields of other local servers that are options here.
func fieldRules(core.Locality, []string) core.FieldRules {
	return core.FieldRules{Honoured: []string{"top_k", "min_p", "repeat_penalty", "repeat_last_n"}}
}

type encoder struct {
	*rawjson.Builder
	parser  rawjson.Parser
	ignored core.Names
	err     error

	inlined, growth int // the references inlined and the bytes added, in all schemas together
}

// Encode builds the body for /api/chat from parsed fields alone.
func (*driver) Encode(r *core.Request, to core.Target) (body []byte, ignored []string, err error) {
	e := &encoder{Builder: rawjson.NewBuilder(r.Size())}
	e.parser.MaxDepth = rawjson.DeepestLimit // the request's own limit has been applied
	name := to.Model.ID
	if to.Model.Locality == core.Local {
		name = pinnedName(name)
	}
	// Left to itself, the daemon drops the start of an oversized prompt and says nothing.
	e.Object("").String("model", name).Bool("stream", r.Stream).Bool("truncate", false).Bool("shift", false)
	e.messages(core.WithOneSystemMessage(core.WithTextResults(r.Messages)))
	e.tools(r.Tools)
	switch r.Format.Kind {
	case core.FormatText:
	case core.FormatJSON:
		e.String("format", "json")
	case core.FormatSchema:
		e.Raw("format", r.Format.Schema)
		e.ignoreIf(len(r.Format.Description) > 0, "response_format.json_schema.description")
	}
	e.think(r.Effort, to.Model)
	chat.WriteLogprobs(e.Builder, r.Sampling)
	e.options(r, to)
	return e.EndObject().Bytes, e.ignored, e.err
}

func (e *encoder) ignoreIf(ignored bool, name string) {
	if ignored {
		e.ignored.Add(name)
	}
}

func (e *encoder) reject(param, format string, args ...any) {
	if e.err == nil {
		e.err = &core.Failure{Outcome: core.OutcomeUnfit, Param: param, Message: fmt.Sprintf(format, args...)}
	}
}

func (e *encoder) messages(messages []core.Message) {
	var toolNames map[string]core.Text // by call id: a template names the tool in its result
	e.Array("messages")
	for i := range messages {
		m := &messages[i]
		e.Object("").String("role", string(m.Role)).Text("content", m.JoinedText()).TextIfAny("thinking", m.Reasoning)
		e.images(m.Parts)
		if len(m.Calls) > 0 {
			if toolNames == nil {
				toolNames = map[string]core.Text{}
			}
			e.calls(m.Calls, toolNames)
		}
		if m.Role == core.RoleTool {
			name, known := toolNames[string(m.CallID)]
			if !known {
				name = m.Name
			}
			e.TextIfAny("tool_name", name).TextIfAny("tool_call_id", m.CallID)
		} else {
			e.ignoreIf(len(m.Name) > 0, "messages.name")
		}
		for _, field := range m.Extra {
			e.ignored.Add("messages." + field.Name)
		}
		e.EndObject()
	}
	e.EndArray()
}

func (e *encoder) images(parts []core.Part) {
	if !slices.ContainsFunc(parts, func(part core.Part) bool { return part.Kind == core.PartImage }) {
		return
	}
	e.Array("images")
	for _, part := range parts {
		if part.Kind == core.PartImage {
			e.Text("", part.Data)
			e.ignoreIf(len(part.Detail) > 0 && string(part.Detail) != "auto", "messages.content.image_url.detail")
		}
	}
	e.EndArray()
}

func (e *encoder) calls(calls []core.ToolCall, toolNames map[string]core.Text) {
	e.Array("tool_calls")
	for index, call := range calls {
		toolNames[string(call.ID)] = call.Name
		arguments := bytes.TrimSpace([]byte(call.Arguments.String()))
		if len(arguments) == 0 {
			arguments = []byte("{}")
		}
		if value, err := e.parser.Parse(arguments); err != nil || value.Kind() != rawjson.Object {
			e.reject("messages", "the arguments of an earlier call to %s are not a JSON object, which Ollama needs; correct or remove that call", call.Name)
		}
		e.Object("").TextIfAny("id", call.ID).
			Object("function").Int("index", index).Text("name", call.Name).Raw("arguments", arguments).EndObject().EndObject()
		for _, field := range call.Extra {
			e.ignored.Add("messages.tool_calls." + field.Name)
		}
	}
	e.EndArray()
}

func (e *encoder) tools(tools []core.Tool) {
	if len(tools) == 0 {
		return
	}
	e.Array("tools")
	for _, tool := range tools {
		e.Object("").String("type", "function").Object("function").Text("name", tool.Name).TextIfAny("description", tool.Description)
		e.parameters(tool.Parameters)
		e.EndObject().EndObject()
	}
	e.EndArray()
}

func (e *encoder) think(effort core.Effort, model core.Model) {
	switch {
	case effort == "":
	case effort == core.EffortNone:
		e.Bool("think", false)
	case !model.Capabilities.Has(core.CanThink):
		e.ignored.Add("reasoning_effort")
	case effort == "minimal":
		e.String("think", "low")
	case effort == "xhigh":
		e.String("think", "high")
	default:
		e.String("think", string(effort))
	}
}

func (e *encoder) options(r *core.Request, to core.Target) {
	e.Object("options")
	if to.Window > 0 {
		e.Int("num_ctx", to.Window)
	}
	if r.Sampling.MaxTokens > 0 {
		e.Int("num_predict", r.Sampling.MaxTokens)
	}
	chat.WriteSampling(e.Builder, r.Sampling)
	for _, field := range to.Fields.Sift(r.Extra, "", &e.ignored) {
		if value, _ := e.parser.Parse(field.Value); value.Kind() != rawjson.Number {
			e.reject(field.Name, "%s must be a number", field.Name) // the daemon would answer 500
		}
		e.Raw(field.Name, field.Value)
	}
	e.EndObject()
}
