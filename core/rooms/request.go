package rooms

import (
	"fmt"
	"slices"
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

	start := 0
	if window := m.Options.Window; window > 0 && window < len(history) {
		start = len(history) - window // and on to a question, since some templates refuse to open with an answer
		start += max(slices.IndexFunc(history[start:], func(m Message) bool { return m.Role == core.RoleUser }), 0)
	}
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

// FittingWindow proposes a window after the last answer has failed for a history too long. It leaves a quarter of the context free.
func (m *Member) FittingWindow() (window int) {
	last := m.Last()
	if last.Problem == nil {
		return 0
	}
	tokens, limit := 1, 1
	_, _ = fmt.Sscanf(last.Problem.Message, "prompt is too long: %d tokens > %d", &tokens, &limit) // the wording that agents rely on too
	history := m.Messages[:len(m.Messages)-1]
	sent, size := history[min(max(last.Omitted, 0), len(history)):], 0
	for _, message := range sent {
		size += len(message.Content)
	}
	room := 0.75 * float64(size) * float64(limit) / float64(max(tokens, 1))
	for _, message := range slices.Backward(sent) {
		if room -= float64(len(message.Content)); room < 0 {
			break
		}
		window++
	}
	return max(window, 1)
}
