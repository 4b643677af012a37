package rooms

import (
	"strconv"

	"signalbox/core"
)

// request is what the member is sent, and how many messages its window has left out.
func (m *Member) request(history []Message) (_ *core.Request, omitted int) {
	number := func(value *float64) core.Number {
		if value == nil {
			return nil
		}
		return strconv.AppendFloat(nil, *value, 'f', -1, 64)
	}
	request := &core.Request{
		Model: m.Model, Stream: true, Effort: m.Options.Thinking,
		Sampling: core.Sampling{Temperature: number(m.Options.Temperature), TopP: number(m.Options.TopP), MaxTokens: m.Options.MaxTokens},
	}
	add := func(role core.Role, text string) {
		request.Messages = append(request.Messages, core.Message{Role: role, Parts: []core.Part{{Data: core.Escape(text)}}})
	}
	if m.System != "" {
		add(core.RoleSystem, m.System)
	}

	start := windowStart(history, m.Options.Window)
	for i, message := range history {
		switch {
		case message.Role == core.RoleAssistant && message.Content == "": // it failed before its first word
		case i < start && message.Role != core.RoleSystem:
			omitted++
		default:
			add(message.Role, message.Content)
		}
	}
	return request, omitted
}
