package chat

import (
	"strings"

	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/rawjson"
)

func (d *Request) message(v rawjson.Value) {
	m := core.Message{Role: d.Role(v.Get("role"), core.RoleUser, core.RoleAssistant, core.RoleSystem, core.RoleTool)}
	for key, value := range v.Members() {
		if value.Present() {
			d.messageField(&m, string(key), value)
		}
	}
	if (m.Role == core.RoleUser || m.Role == core.RoleSystem) && !v.Get("content").Present() {
		d.Fail("content", "is required in a %s message", m.Role)
	}
	d.Messages = append(d.Messages, m)
}

func (d *Request) messageField(m *core.Message, key string, v rawjson.Value) {
	switch key {
	case "role":
	case "content":
		d.content(m, v)
	case "refusal":
		if !v.Empty() {
			m.Parts = append(m.Parts, core.Part{Data: d.Text("refusal", v)})
		}
	case "name":
		m.Name = d.Text("name", v)
	case "tool_call_id":
		m.CallID = d.Text("tool_call_id", v)
	case "tool_calls":
		d.Each("tool_calls", v, func(call rawjson.Value) { m.Calls = append(m.Calls, d.call(call)) })
	case "reasoning_content", "reasoning", "thinking":
		if v.Kind() != rawjson.String {
			m.Extra = d.carry(m.Extra, "messages", key, v)
		} else if len(m.Reasoning) == 0 {
			m.Reasoning = v.Text()
		}
	case "function_call":
		d.Unsupported("function_call", "Use tool_calls")
	case "images":
		if !v.Empty() {
			d.Unsupported("images", "Send each image as an image_url part of content")
		}
	default:
		m.Extra = d.carry(m.Extra, "messages", key, v)
	}
}

// carry keeps a member that a provider may want back, such as a signature over its reasoning.
func (d *Request) carry(fields []core.Field, path, key string, v rawjson.Value) []core.Field {
	switch strings.ToLower(key) {
	case "role", "content", "name", "tool_calls", "tool_call_id", "id", "type", "function":
		// In another letter case it could overrule the member that we checked.
	case "annotations", "parsed", "cache_control":
	default:
		return append(fields, core.Field{Name: strings.Clone(key), Value: v.Raw()})
	}
	if !v.Empty() {
		d.Hint(path + "." + key)
	}
	return fields
}

func (d *Request) content(m *core.Message, v rawjson.Value) {
	switch v.Kind() {
	case rawjson.String:
		m.Parts = append(m.Parts, core.Part{Data: v.Text()})
	case rawjson.Array:
		d.Each("content", v, func(part rawjson.Value) { m.Parts = append(m.Parts, d.part(part)) })
	default:
		d.Fail("content", "must be a string or an array of parts, not %s", v.Kind())
	}
}

func (d *Request) part(v rawjson.Value) (part core.Part) {
	kind := rawjson.OneOf(&d.Checker, "type", v.Get("type"), "text", "image_url", "refusal", "input_audio", "file")
	payload := v.Get(kind)
	switch {
	case kind == "text" || kind == "refusal":
		d.Require(kind, payload, rawjson.String)
		part.Data = payload.Text()
	case kind == "image_url" && payload.Kind() == rawjson.String:
		part = d.Image(kind, payload)
	case kind == "image_url":
		d.Within(kind, payload, func(image rawjson.Value) {
			part = d.Image("url", image.Get("url"))
			part.Detail = d.Text("detail", image.Get("detail"))
			d.HintRest("messages.content.image_url", image, "url", "detail")
		})
	case kind == "input_audio":
		d.Within(kind, payload, func(audio rawjson.Value) {
			part = core.Part{Kind: core.PartAudio, Data: d.Name("data", audio.Get("data")), Media: d.Name("format", audio.Get("format"))}
			d.HintRest("messages.content.input_audio", audio, "data", "format")
		})
	case kind == "file":
		d.Within(kind, payload, func(file rawjson.Value) {
			if file.Get("file_id").Present() {
				d.Unsupported("file_id", "Send the file itself in file_data")
			}
			part = core.Part{Kind: core.PartFile, Data: d.Name("file_data", file.Get("file_data")), Media: d.Text("filename", file.Get("filename"))}
			d.HintRest("messages.content.file", file, "file_data", "filename")
		})
	}
	d.HintRest("messages.content", v, "type", kind)
	return part
}

func (d *Request) call(v rawjson.Value) core.ToolCall {
	call := core.ToolCall{ID: d.Text("id", v.Get("id"))}
	function(&d.Decoder, v, func(function rawjson.Value) {
		call.Name, call.Arguments = d.ToolName("name", function.Get("name")), wire.Arguments(function.Get("arguments"))
		d.HintRest("messages.tool_calls.function", function, "name", "arguments")
	})
	for key, value := range v.Members() {
		if name := string(key); value.Present() && name != "id" && name != "type" && name != "function" && name != "index" {
			call.Extra = d.carry(call.Extra, "messages.tool_calls", name, value)
		}
	}
	return call
}
