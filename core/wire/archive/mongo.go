package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"signalbox/core"
	"signalbox/core/rooms"
	"signalbox/core/wire/typed"
)

// A session is one model's conversation: a whole document, or an entry of its model_histories.
type session struct {
	ID        mongoID `json:"session_id"`
	Model     string  `json:"model"`
	ModelName string  `json:"model_name"`
	Messages  []struct {
		Role      string         `json:"role"`
		Content   *string        `json:"content"`
		Thinking  string         `json:"thinking"`
		Timestamp jsontext.Value `json:"timestamp"`
	} `json:"messages"`
	dates
}

type dates struct {
	Created mongoDate `json:"created_at"`
	Updated mongoDate `json:"last_updated_at"`
}

func readSingleSession(document jsontext.Value) (rooms.Room, error) {
	var s session
	if err := typed.Decode(document, &s); err != nil {
		return rooms.Room{}, err
	}
	if s.ID == "" || s.Model == "" {
		return rooms.Room{}, errors.New("it needs a session_id and a model")
	}
	room := rooms.Room{ID: string(s.ID)}
	err := s.join(&room, s.Model)
	return room, err
}

func readMultiSession(document jsontext.Value) (rooms.Room, error) {
	var parent struct {
		ID        mongoID        `json:"parent_session_id"`
		Histories jsontext.Value `json:"model_histories"`
		dates
	}
	if err := typed.Decode(document, &parent); err != nil {
		return rooms.Room{}, err
	}
	if kind := parent.Histories.Kind(); parent.ID == "" || kind != '{' && kind != 'n' {
		return rooms.Room{}, errors.New("it needs a parent_session_id, and an object in model_histories")
	}
	room := rooms.Room{ID: string(parent.ID), Members: []rooms.Member{}}
	parent.widen(&room)

	// A map would lose the members' order. The text has been found valid, so reading it cannot fail.
	histories := jsontext.NewDecoder(bytes.NewBuffer(parent.Histories))
	for _, _ = histories.ReadToken(); histories.PeekKind() == '"'; {
		key, _ := histories.ReadToken()
		name := core.Clean(key.String(), core.MaxNameLength)
		value, _ := histories.ReadValue()
		var s session
		var present struct {
			Messages jsontext.Value `json:"messages"`
		}
		err := cmp.Or(typed.Decode(value, &s), typed.Decode(value, &present))
		if err == nil && (s.ModelName == "" || present.Messages == nil) {
			err = errors.New("it needs a model_name and messages")
		}
		if err := cmp.Or(err, s.join(&room, s.ModelName)); err != nil {
			return room, fmt.Errorf("under %q in model_histories, %w", name, err)
		}
	}
	return room, nil
}

// join adds the session to the room, as a member.
func (s session) join(room *rooms.Room, model string) error {
	member := rooms.Member{Model: model, Messages: []rooms.Message{}}
	for i, m := range s.Messages {
		if m.Content == nil {
			return fmt.Errorf("messages/%d has no content", i)
		}
		var written mongoDate
		_ = json.Unmarshal(m.Timestamp, &written) // few clients keep it, and each in its own way
		role := core.Role(strings.ToLower(strings.TrimSpace(m.Role)))
		member.Messages = append(member.Messages, rooms.Message{Role: role, Content: *m.Content, Reasoning: m.Thinking, Status: rooms.Done, Time: time.Time(written)})
	}
	if at := slices.IndexFunc(member.Messages, func(m rooms.Message) bool { return m.Role == core.RoleUser }); at >= 0 && room.Title == "" {
		room.Title = rooms.TitleFrom(member.Messages[at].Content)
	}
	room.Members = append(room.Members, member)
	s.widen(room)
	return nil
}

// widen makes the room's span of time hold the dates.
func (d dates) widen(room *rooms.Room) {
	for _, date := range []time.Time{time.Time(d.Created), time.Time(d.Updated)} {
		if date.IsZero() {
			continue
		}
		if room.Created.IsZero() || date.Before(room.Created) {
			room.Created = date
		}
		if date.After(room.Updated) {
			room.Updated = date
		}
	}
}

// scalar takes a string or a number out of the wrappers of Extended JSON, such as {"$oid": …}. It is empty for null.
func scalar(value jsontext.Value, wrappers ...string) (text string, ok bool) {
	var wrapped map[string]jsontext.Value
	switch value.Kind() {
	case 'n':
		return "", true
	case '0':
		return string(value), true
	case '"':
		err := json.Unmarshal(value, &text)
		return text, err == nil
	}
	_ = json.Unmarshal(value, &wrapped) // any other value has no wrapper
	for i, wrapper := range wrappers {
		if inner := wrapped[wrapper]; inner != nil {
			return scalar(inner, wrappers[i+1:]...)
		}
	}
	return "", false
}

type mongoID string

func (id *mongoID) UnmarshalJSON(value []byte) error {
	text, ok := scalar(value, "$oid", "$uuid", "$numberLong", "$numberInt")
	if *id = mongoID(text); !ok {
		return typed.Expected("a string, a number or an $oid")
	}
	return nil
}

// A mongoDate is a $date, relaxed or canonical, or a time that the client stored as text. Without a zone it is in UTC.
type mongoDate time.Time

func (d *mongoDate) UnmarshalJSON(value []byte) error {
	text, ok := scalar(value, "$date", "$numberLong")
	if ok && text == "" {
		return nil
	}
	// A bare number may count seconds just as well.
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil && bytes.Contains(value, []byte("$date")) && time.UnixMilli(ms).Year() < 10_000 && ms >= 0 {
		*d = mongoDate(time.UnixMilli(ms).UTC())
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if date, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*d = mongoDate(date.UTC().Truncate(time.Millisecond))
			return nil
		}
	}
	return typed.Expected(`a $date, or a time such as "2024-05-24T14:02:11Z"`)
}
