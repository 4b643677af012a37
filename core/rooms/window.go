package rooms

import (
	"fmt"
	"slices"

	"signalbox/core"
)

// framing stands for the bytes that a template puts around each message.
const framing = 16

// windowStart is the index from which a window lets every message through.
func windowStart(history []Message, window int) int {
	if window <= 0 || window >= len(history) {
		return 0
	}
	start := len(history) - window // and on to a question, since some templates refuse to open with an answer
	return start + max(slices.IndexFunc(history[start:], func(m Message) bool { return m.Role == core.RoleUser }), 0)
}

// weight is how many bytes the member is sent if its window starts at an index.
func (m *Member) weight(history []Message, start int) float64 {
	bytes := len(m.System) + framing
	for i, message := range history {
		if i >= start || message.Role == core.RoleSystem {
			bytes += len(message.Content) + framing
		}
	}
	return float64(bytes)
}

// fittingWindow proposes a window after the history has overflowed; 0 if none can help.
// It fills half of the context, since the count of tokens may be an estimate, and the answer needs room too.
func (m *Member) fittingWindow(history []Message, overflow string) (window int) {
	tokens, limit := 1, 1
	_, _ = fmt.Sscanf(overflow, "prompt is too long: %d tokens > %d", &tokens, &limit) // the wording that agents rely on too
	start := windowStart(history, m.Options.Window)
	density := float64(max(tokens, 1)) / m.weight(history, start)
	fixed, last := m.weight(history, len(history)), len(history)-1
	if last <= start || density*m.weight(history, last) > float64(limit) {
		return 0
	}
	for i, answer := range slices.Backward(history) { // the model's own count of an earlier prompt is no estimate
		if answer.Usage != nil && answer.Omitted == 0 {
			density = max(density, float64(answer.Usage.InputTokens)/m.weight(history[:i], 0))
			break
		}
	}
	room := float64(limit)/density/2 - fixed
	for _, message := range slices.Backward(history) {
		if room -= float64(len(message.Content) + framing); room < 0 {
			break
		}
		window++
	}
	return max(window, 1)
}
