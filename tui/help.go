package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// help lists the key table.
type help struct {
	page
	here, everywhere []binding
}

// newHelp leaves out those of the console's keys that the screen takes for itself.
func newHelp(here, everywhere []binding) *help {
	return &help{here: here, everywhere: slices.DeleteFunc(everywhere, func(own binding) bool {
		return slices.ContainsFunc(here, func(b binding) bool { return slices.Contains(b.Keys(), own.Keys()[0]) })
	})}
}

func (h *help) keys(s scene) []binding {
	return append(h.page.keys(s), bind("?", "go back", goBack, "?", "q"))
}

func (*help) otherKey(scene, tea.KeyMsg) effect { return nil }

func (h *help) view(s scene) []line {
	list := func(title string, bindings []binding) []line {
		lines := heading(title)
		for _, b := range bindings {
			lines = append(lines, join(gap(margin), s.fit(accent(b.Help().Key), 7), plain(b.Help().Desc)))
		}
		return lines
	}
	left, right := list("On this screen", h.here), list("Everywhere", h.everywhere)
	const columnWidth = 39
	if s.width < 2*columnWidth {
		return h.show(s, slices.Concat(left, right))
	}
	rows := max(len(left), len(right))
	left, right = fill(left, rows), fill(right, rows)
	for i := range left {
		left[i] = join(s.fit(left[i], min(s.width/2, 50)), right[i])
	}
	return h.show(s, left)
}
