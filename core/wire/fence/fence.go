// Package fence follows Markdown's fenced code blocks line by line, which is all
// that it takes to cut a text that is still growing, or to end one that was cut.
package fence

import (
	"regexp"
	"strings"
)

// A Fence is the line that opened the code block that a text is in, with spaces for any list markers; empty outside any.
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

// listMarkers start the first line of an item, on which a fence may open.
var listMarkers = regexp.MustCompile(`^(?:[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]+)+`)

// indent is the column at which a line's text starts.
func indent(line string) (column int) {
	const tabStop = 4
	for _, r := range line {
		switch r {
		case ' ':
			column++
		case '\t':
			column += tabStop - column%tabStop
		default:
			return column
		}
	}
	return column
}

// After is the fence that is open after one more line.
func (f Fence) After(line string) Fence {
	if f == "" {
		return opened(line)
	}
	const slack = 3 // any further in, a fence is a part of the code
	run, rest := marks(line)
	opening, _ := marks(string(f))
	if strings.HasPrefix(run, opening) && rest == "" && indent(line) <= indent(string(f))+slack {
		return ""
	}
	return f
}

// opened is the fence that a line outside any code opens, if it opens one.
func opened(line string) Fence {
	markers := len(listMarkers.FindString(line))
	run, rest := marks(line[markers:])
	if run == "" || run[0] == '`' && strings.Contains(rest, "`") {
		return ""
	}
	return Fence(strings.Repeat(" ", markers) + strings.TrimRight(line[markers:], "\r\n"))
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
			margin := open[:strings.IndexAny(string(open), "`~")]
			block.WriteString(strings.TrimPrefix(line, string(margin)))
		}
	}
	return block.String()
}
