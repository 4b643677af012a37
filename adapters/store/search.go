package store

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"signalbox/core/rooms"
)

// shortestPrefix is the fewest letters that also match longer words. Fewer would match most of the index.
const shortestPrefix = 3

// A wordIndex finds messages by their words.
type wordIndex interface {
	// index enters a message that has stopped growing.
	index(t transaction, history rooms.History, place int, content string) error
	// purgeIndex erases what is left of deleted messages.
	purgeIndex(transaction) error
	phrasing() phrasing
	// query is the argument of phrasing's matching, for messages that hold every term.
	query([]term) string
}

// A phrasing holds the parts of a search that each database words in its own way.
type phrasing struct {
	everyMessage string // the table, to be read from end to end
	matching     string // a query for history and place, with %d for its argument's number
	position     string // the function that finds one text in another
}

// A term is a word of letters and numbers alone.
type term struct {
	word   string
	prefix bool // it also matches the start of a longer one
}

func tokens(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) })
}

func (t transaction) Search(words []string) ([]rooms.Hit, error) {
	var terms []term
	var conditions []string
	var args []any
	phrasing := t.phrasing()
	for _, word := range words {
		parts := tokens(word)
		if len(parts) == 0 || strings.ContainsFunc(word, unindexed) {
			text := "content"
			if strings.ToUpper(word) != word { // folding every message is half of the cost, and most such words have no case
				text = "lower(content)"
			}
			args = append(args, word)
			conditions = append(conditions, fmt.Sprintf("%s(%s, $%d) > 0", phrasing.position, text, len(args)))
			continue
		}
		for _, part := range parts {
			terms = append(terms, term{part, utf8.RuneCountInString(part) >= shortestPrefix})
		}
	}

	found := phrasing.everyMessage
	if len(terms) > 0 {
		args = append(args, t.query(terms))
		found = "(" + fmt.Sprintf(phrasing.matching, len(args)) + ") matched"
		if len(conditions) > 0 {
			found += " JOIN room_messages USING (history, place)"
		}
	}
	if len(conditions) > 0 {
		found += " WHERE " + strings.Join(conditions, " AND ")
	}
	return collect(t, func(r row, hit *rooms.Hit) error {
		return r.scan(&hit.Room, &hit.Model, &hit.Index, &hit.Content)
	}, `SELECT room_id, model, latest.place, content
		FROM (SELECT history, max(place) AS place FROM `+found+` GROUP BY history) latest
		JOIN room_messages USING (history, place) JOIN room_members USING (history)`, args...)
}

// unindexed reports whether the index cannot find words with this letter: its script has no spaces, or joins letters with marks.
func unindexed(r rune) bool {
	markToFTS5 := r == 0x1cf2 || r == 0x1cf3 // whose tables are older than Go's
	return markToFTS5 || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.New_Tai_Lue, unicode.Mark)
}
