package rooms

import (
	"slices"
	"strings"
	"unicode/utf8"

	"signalbox/core"
)

// matching keeps the rooms that have a hit, or every word in their title or their members' names.
func matching(list []Summary, words []string, hits []Hit) []Summary {
	best := map[string]Hit{}
	for _, hit := range hits {
		if other, seen := best[hit.Room]; !seen || hit.Index > other.Index {
			best[hit.Room] = hit
		}
	}
	kept := []Summary{}
	for _, room := range list {
		names := room.Title
		for _, seat := range room.Members {
			names += " " + seat.Model
		}
		names = strings.ToLower(names)
		if hit, found := best[room.ID]; found {
			room.Match = &Match{hit.Place, excerpt(hit.Content, words[0])}
		} else if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(names, word) }) {
			continue
		}
		kept = append(kept, room)
	}
	return kept
}

// excerpt is a line's worth of the text, from a little before the word.
func excerpt(text, word string) string {
	const before, length = 20, 120
	lower := strings.ToLower(text) // which keeps the count of letters, though not of bytes
	at := utf8.RuneCountInString(lower[:max(strings.Index(lower, word), 0)])
	letters := []rune(text)
	from := max(at-before, 0)
	if space := slices.Index(letters[from:at], ' '); from > 0 && space >= 0 {
		from += space
	}
	return core.Clean(strings.Join(strings.Fields(string(letters[from:min(from+2*length, len(letters))])), " "), length)
}
