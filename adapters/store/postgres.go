package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pressly/goose/v3"
	"golang.org/x/text/unicode/norm"

	"signalbox/adapters/postgres"
	"signalbox/core"
	"signalbox/core/rooms"
)

// team is the database that replicas share.
type team struct{ *postgres.Link }

// Join opens a team's PostgreSQL, as a replica or, with no name, as a passing command. Closing the store closes the link.
func Join(ctx context.Context, url core.Secret, replica string) (*Store, *postgres.Link, error) {
	link, err := postgres.Connect(ctx, url, replica, func(db *sql.DB) error {
		return migrate(ctx, db, goose.DialectPostgres, func(int64) error { // its backups are its keeper's
			if replica == "" { // else one member's newer command would keep every replica from restarting
				return errors.New("only a replica upgrades it; upgrade the replicas first, or use their version")
			}
			return nil
		})
	})
	if err != nil {
		return nil, nil, err
	}
	return &Store{db: link.DB, database: team{link}}, link, nil
}

func (p team) close() error {
	p.Close()
	return nil
}

// guard lets a change to the rooms run to its end, or nobody could tell if it had committed. Usage is safe to send again.
func (p team) guard(ctx context.Context, change subject, work func(context.Context) error) error {
	if change != theUsage {
		ctx = context.WithoutCancel(ctx)
	}
	return p.Do(ctx, work)
}

func (p team) start(t transaction, change subject) error {
	if change == nothing {
		return t.exec(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`)
	}
	if change == theRooms {
		if err := t.exec(p.Announce(postgres.RoomsChanged)); err != nil {
			return err
		}
	}
	return t.exec(postgres.TakeTurn, string(change))
}

// escapeMark, and two hex digits, stand for a byte that PostgreSQL's text refuses: NUL, or one that is not UTF-8.
const escapeMark = "\x1a"

func (team) escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsAny(text, "\x00"+escapeMark) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || text[:size] == escapeMark || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, "%s%02x", escapeMark, text[0])
		} else {
			escaped.WriteRune(r)
		}
		text = text[size:]
	}
	return escaped.String()
}

func (team) unescape(text string) string {
	if !strings.Contains(text, escapeMark) {
		return text
	}
	parts := strings.Split(text, escapeMark)
	for i, part := range parts[1:] {
		digits := part[:min(len(part), 2)]
		if code, err := strconv.ParseUint(digits, 16, 8); err == nil {
			parts[i+1] = string([]byte{byte(code)}) + part[len(digits):]
		}
	}
	return strings.Join(parts, "")
}

// A tsvector holds words of under 2 KB, and 1 MB in all.
const longestWord, mostWordBytes = 200, 1_000_000

func withoutAccents(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f { // their block
			return -1
		}
		return r
	}, text)
}

// fold is a word as the index has it. It goes by way of capitals, so that ς is σ.
func fold(word string) string {
	word = strings.ToLower(strings.ToUpper(withoutAccents(norm.NFD.String(word))))
	return strings.ToValidUTF8(word[:min(len(word), longestWord)], "")
}

func (team) index(t transaction, history rooms.History, place int, content string) error {
	words, seen, size := []string{}, map[string]bool{}, 0
	for _, word := range tokens(withoutAccents(content)) {
		if word = fold(word); seen[word] {
			continue
		}
		if size += len(word); size > mostWordBytes {
			break
		}
		words, seen[word] = append(words, word), true
	}
	return t.exec(`INSERT INTO room_search VALUES ($1, $2, array_to_tsvector($3::text[]))`, history, place, words)
}

// purgeIndex is left to the foreign key, and to VACUUM.
func (team) purgeIndex(transaction) error { return nil }

func (team) phrasing() phrasing {
	return phrasing{everyMessage: `room_messages`, matching: `SELECT history, place FROM room_search WHERE words @@ $%d::text::tsquery`, position: "strpos"}
}

func (team) query(terms []term) string {
	parts := make([]string, len(terms))
	for i, term := range terms {
		parts[i] = "'" + fold(term.word) + "'"
		if term.prefix {
			parts[i] += ":*"
		}
	}
	return strings.Join(parts, " & ")
}
