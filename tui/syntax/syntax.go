// Package syntax finds the comments, strings, numbers and keywords of source
// code, in one pass. That is all that a palette has colours for, and unlike a
// library of grammars it costs nothing at start and can keep up with a stream.
package syntax

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is what a piece of code is.
type Kind uint8

// The kinds.
const (
	Plain Kind = iota
	Comment
	String
	Number
	Keyword
	Call // the name before a bracket
	Added
	Removed
)

// Pieces yields all of the code, in order; a Plain piece may be empty. A language that it does not know is all Plain.
func Pieces(languageName, code string) iter.Seq2[Kind, string] {
	return func(yield func(Kind, string) bool) {
		next := scannerFor(strings.ToLower(languageName))
		plain := 0 // where the run of plain pieces began; they are yielded as one
		for at, before := 0, '\n'; at < len(code); before, _ = utf8.DecodeLastRuneInString(code[:at]) {
			kind, length := next(before, code[at:])
			if kind != Plain {
				if !yield(Plain, code[plain:at]) || !yield(kind, code[at:at+length]) {
					return
				}
				plain = at + length
			}
			at += length
		}
		yield(Plain, code[plain:])
	}
}

// A scanner measures the piece with which the code starts, after the character before.
type scanner func(before rune, code string) (kind Kind, length int)

func scannerFor(name string) scanner {
	if name == "diff" || name == "patch" {
		return scanDiff
	}
	for _, l := range languages() {
		if slices.Contains(strings.Fields(l.names), name) {
			return l.scan
		}
	}
	return func(_ rune, code string) (Kind, int) { return Plain, len(code) }
}

func scanDiff(_ rune, code string) (Kind, int) {
	return map[byte]Kind{'+': Added, '-': Removed, '@': Keyword}[code[0]], through(code, 0, "\n")
}

func (l language) scan(before rune, code string) (Kind, int) {
	first, size := utf8.DecodeRuneInString(code)
	switch {
	case inWord(first):
		return l.word(code)
	case l.block[0] != "" && strings.HasPrefix(code, l.block[0]):
		return Comment, through(code, len(l.block[0]), l.block[1])
	case l.line != "" && strings.HasPrefix(code, l.line) && (l.line != "#" || unicode.IsSpace(before)): // not $# or a#b
		return Comment, through(code, 0, "\n")
	case l.long != "" && strings.HasPrefix(code, l.long):
		return String, through(code, len(l.long), l.long)
	case strings.ContainsRune(l.quotes, first):
		if length := quoted(code); length > 0 {
			return String, length
		}
	}
	return Plain, size
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (l language) word(code string) (Kind, int) {
	number := code[0] >= '0' && code[0] <= '9'
	length := len(code) - len(strings.TrimLeftFunc(code, func(r rune) bool { return inWord(r) || number && r == '.' }))
	word := code[:length]
	if l.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case number:
		return Number, length
	case strings.Contains(l.keywords, " "+word+" "):
		return Keyword, length
	case strings.HasPrefix(code[length:], "("):
		return Call, length
	}
	return Plain, length
}

// through is the length up to and with the first end from an offset on; without one, of all the code.
func through(code string, from int, end string) int {
	if at := strings.Index(code[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(code)
}

// quoted is the length of a string that closes on its own line, or else 0: the quote may be an apostrophe.
func quoted(code string) int {
	for i := 1; i < len(code) && code[i] != '\n'; i++ {
		switch code[i] {
		case '\\':
			i++
		case code[0]:
			return i + 1
		}
	}
	return 0
}
