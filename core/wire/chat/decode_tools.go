package chat

import (
	"signalbox/core"
	"signalbox/core/wire"
	"signalbox/core/wire/rawjson"
)

// ReadTools reads a list of tools, whose form Ollama has borrowed.
func ReadTools(d *wire.Decoder, list rawjson.Value) {
	d.Tools = make([]core.Tool, 0, min(list.Len(), 128))
	d.Each("tools", list, func(v rawjson.Value) {
		function(d, v, func(function rawjson.Value) {
			d.Tools = append(d.Tools, d.Function(function, "parameters"))
			d.HintRest("tools.function", function, "name", "description", "parameters", "strict")
		})
		d.HintRest("tools", v, "type", "function")
	})
}

// function opens the {"type":"function","function":{…}} that wraps tools, calls and choices.
func function(d *wire.Decoder, v rawjson.Value, visit func(rawjson.Value)) {
	if kind := v.Get("type"); !kind.Empty() && !kind.Is("function") {
		d.Unsupported("type", `Only tools of type "function" can be used here`)
	}
	d.Within("function", v.Get("function"), visit)
}

// ReadToolMode reads a tool_choice that is a word.
func ReadToolMode(d *wire.Decoder, name string, mode rawjson.Value) {
	switch rawjson.OneOf(&d.Checker, name, mode, "auto", "none", "required") {
	case "none":
		d.KeepTools(name, core.ToolsOptional)
	case "required":
		d.ToolChoice = core.ToolsRequired
	}
}

func (d *Request) chooseTools(choice rawjson.Value) {
	if choice.Kind() != rawjson.Object {
		if choice.Present() {
			ReadToolMode(&d.Decoder, "tool_choice", choice)
		}
		return
	}
	var names []core.Text
	choose := func(v rawjson.Value) {
		function(&d.Decoder, v, func(function rawjson.Value) { names = append(names, d.Name("name", function.Get("name"))) })
	}
	if !choice.Get("type").Is("allowed_tools") {
		d.Within("tool_choice", choice, choose)
		d.KeepTools("tool_choice.function.name", core.ToolNamed, names...)
		return
	}
	allowed := choice.Get("allowed_tools")
	d.Within("tool_choice.allowed_tools", allowed, func(rawjson.Value) { d.Each("tools", allowed.Get("tools"), choose) })
	d.KeepTools("tool_choice.allowed_tools.tools", core.ToolsOptional, names...)
	ReadToolMode(&d.Decoder, "tool_choice.allowed_tools.mode", allowed.Get("mode"))
}
