package routing

import (
	"hash/maphash"
	"strings"

	"signalbox/core"
)

var (
	seed   = maphash.MakeSeed()
	system = strings.Repeat("rule ", 1600)
)

// needsOf is a system prompt, and then the user and the assistant in turn.
func needsOf(model string, texts ...string) *core.Needs {
	request := core.Request{Model: model}
	for i, text := range texts {
		role := []core.Role{core.RoleAssistant, core.RoleUser}[i%2]
		if i == 0 {
			role = core.RoleSystem
		}
		request.Messages = append(request.Messages, core.Message{Role: role, Parts: []core.Part{{Data: core.Text(text)}}})
	}
	return new(request.Needs(core.Caller{}, seed))
}
