// Package fence follows Markdown's fenced code blocks line by line, which is all
// that it takes to cut a text that is still growing, or to end one that was cut.
package fence

import "strings"

// A Fence is the line that opened the code block that a text is in; empty outside any.
type Fence string

// marks is the run of backticks or tildes with which a line starts, after its indent, if that is long enough for a fence.
func marks(line string) (run, rest string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", line
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], rest
}

// After is the fence that is open after one more line.
func (f Fence) After(line string) Fence {
	run, rest := marks(line)
	opening, _ := marks(string(f))
	switch {
	case f == "" && run != "" && (run[0] == '~' || !strings.Contains(rest, "`")):
		return Fence(strings.TrimRight(line, "\r\n"))
	case f != "" && strings.HasPrefix(run, opening) && rest == "":
		return ""
	}
	return f
}

// Close ends a code block that the text leaves open, so that what follows is not taken for code.
func Close(text string) string {
	var open Fence
	for line := range strings.Lines(text) {
		open = open.After(line)
	}
	if open == "" {
		return text
	}
	_, rest := marks(string(open))
	return text + "\n" + strings.TrimSuffix(strings.TrimRight(string(open), " \t"), rest)
}

// LastBlock returns the code in the text's last fenced block; empty if it has none.
func LastBlock(text string) string {
	var open Fence
	var block strings.Builder
	for line := range strings.Lines(text) {
		before := open
		if open = open.After(line); before == "" && open != "" {
			block.Reset()
		} else if open != "" {
			indent := open[:strings.IndexAny(string(open), "`~")]
			block.WriteString(strings.TrimPrefix(line, string(indent)))
		}
	}
	return block.String()
}
