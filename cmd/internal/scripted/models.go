package scripted

// A model's scripts are lists of tokens. Within one model no token may repeat.
type model struct {
	name      string
	reply     []string
	afterTool []string // reply to a tool result; setting it enables tools
	infill    []string // what goes between a prefix and a suffix; setting it enables that
	loops     bool     // start reply again instead of ending
	thinks    bool
	embeds    bool
	window    int  // tokens, if not contextLength
	onRequest bool // left out of Usual
}

var models = []model{
	{name: "talker", reply: []string{"Hello", " from", " a", " scripted", " model:", " café,", " 世界", " 🌍."}},
	{
		name:      "caller",
		reply:     []string{"<tool_call>", "\n{\"name\": ", `"get_weather"`, `, "arguments": `, `{"city": `, `"Par`, `is"}`, "}\n", "</tool_call>"},
		afterTool: []string{"It is", " sunny", " in", " Paris."},
	},
	{name: "thinker", thinks: true, reply: []string{"<think>", "Six", " times", " seven.", "</think>", "The", " answer", " is", " 42."}},
	{name: "endless", loops: true, reply: []string{"tick ", "tock "}},
	{name: "stutterer", loops: true, reply: []string{"again "}}, // trips Ollama's repeat guard mid-stream
	{name: "embedder", embeds: true},

	{
		name: "juggler", onRequest: true,
		reply: []string{
			"<tool_call>", "\n{\"name\": ", `"get_weather"`, `, "arguments": `, `{"city": `, `"Par`, `is"}`, "}\n", "</tool_call>",
			"<tool_call>\n", `{"name": "get_weather", `, `"arguments": {"city": `, `"Ro`, `me"}}`, "\n</tool_call>",
		},
		afterTool: []string{"It is", " sunny", " in", " both."},
	},
	{name: "judge", onRequest: true, reply: []string{`{"answer":`, ` "yes"`, " }"}},
	{name: "filler", onRequest: true, reply: []string{"No", " suffix."}, infill: []string{"return", " a", " +", " b"}},
	agent("for-codex", "exec_command", `{"cmd": "cat note.txt"}`),
	agent("for-claude", "Bash", `{"command": "cat note.txt"}`),
	agent("for-opencode", "bash", `{"command": "cat note.txt", "description": "Read the note"}`),
}

// agent makes a model that calls one tool of a coding agent, and has room for that agent's prompt.
func agent(name, tool, arguments string) model {
	return model{
		name: name, onRequest: true, window: 1 << 18,
		reply:     []string{"<tool_call>", "\n{\"name\": ", `"` + tool + `"`, `, "arguments": `, arguments, "}\n", "</tool_call>"},
		afterTool: []string{"I have", " read", " the", " note."},
	}
}

// Usual names the models that most tests need: one of each kind.
func Usual() (names []string) {
	for _, m := range models {
		if !m.onRequest {
			names = append(names, m.name)
		}
	}
	return names
}

// All names every model.
func All() (names []string) {
	for _, m := range models {
		names = append(names, m.name)
	}
	return names
}
