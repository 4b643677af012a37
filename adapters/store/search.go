package store

import (
	"database/sql"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"signalbox/core/rooms"
)

// shortestPrefix is the fewest letters that also match longer words. Fewer would match most of the index.
const shortestPrefix = 3

// purgeIndex rewrites the index without the words of deleted messages, which until then it only marks.
// FTS5's secure-delete would do so for each, and take 3 ms a message.
func (t transaction) purgeIndex() error {
	return t.exec(`INSERT INTO room_search (room_search) VALUES ('optimize')`)
}

// Search and purgeIndex are the only statements about rooms that are SQLite's own.
func (t transaction) Search(words []string) ([]rooms.Hit, error) {
	var terms, conditions []string
	var args []any
	for _, word := range words {
		tokens := strings.FieldsFunc(word, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number) })
		if len(tokens) == 0 || strings.ContainsFunc(word, unindexed) {
			text := "content"
			if strings.ToUpper(word) != word { // folding every message is half of the cost, and most such words have no case
				text = "lower(content)"
			}
			args = append(args, word)
			conditions = append(conditions, fmt.Sprintf("instr(%s, $%d) > 0", text, len(args)))
			continue
		}
		for _, token := range tokens {
			term := `"` + token + `"`
			if utf8.RuneCountInString(token) >= shortestPrefix {
				term += "*"
			}
			terms = append(terms, term)
		}
	}

	found := `SELECT history, place FROM room_messages`
	if len(terms) > 0 {
		args = append(args, strings.Join(terms, " "))
		found = fmt.Sprintf(`SELECT rowid >> 32 AS history, rowid & 0xFFFFFFFF AS place FROM room_search WHERE room_search MATCH $%d`, len(args))
	}
	found = "(" + found + ")"
	if len(conditions) > 0 {
		found += " JOIN room_messages USING (history, place) WHERE " + strings.Join(conditions, " AND ")
	}
	return collect(t, func(rows *sql.Rows, hit *rooms.Hit) error {
		return rows.Scan(&hit.Room, &hit.Model, &hit.Index, &hit.Content)
	}, `SELECT room_id, model, latest.place, content
		FROM (SELECT history, max(place) AS place FROM `+found+` GROUP BY history) latest
		JOIN room_messages USING (history, place) JOIN room_members USING (history)`, args...)
}

// unindexed reports whether the index cannot find words with this letter: its script has no spaces, or joins letters with marks.
func unindexed(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Mark)
}
