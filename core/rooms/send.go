package rooms

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"signalbox/core"
)

// A tail is the end of a history.
type tail struct {
	index int // -1 if the history is empty
	Message
}

func tailOf(r Reader, history History) (tail, error) {
	length, err := r.Length(history)
	if err != nil || length == 0 {
		return tail{index: -1}, err
	}
	last, err := r.Messages(history, length-1)
	if err != nil {
		return tail{}, err
	}
	return tail{length - 1, last[0]}, nil
}

// idle returns the end of a member's history, and refuses if that is still growing.
func idle(r Reader, member *Member) (tail, error) {
	last, err := tailOf(r, member.History)
	if last.Status == Streaming {
		err = core.Errorf(CodeBusy, "%s is still answering. Wait for it, stop it, or leave it out.", quoted(member.Model))
	}
	return last, err
}

// Send implements Service.
func (h *Host) Send(ctx context.Context, id string, prompt Prompt) (Asked, error) {
	switch {
	case strings.TrimSpace(prompt.Content) == "":
		return Asked{}, invalid("content", "The message is empty.")
	case len(prompt.Content) > MaxText:
		return Asked{}, core.Errorf(core.CodeTooLarge, "A message has at most %d MiB.", MaxText>>20).In("content")
	}
	message := Message{Role: core.RoleUser, Content: strings.ToValidUTF8(prompt.Content, "\ufffd"), Status: Done, Time: now()}
	message.LocalOnly = h.localOnly(prompt.Policies)
	return h.ask(ctx, id, prompt.Audience, func(w Writer, room *Room, member *Member) (tail, error) {
		last, err := idle(w, member)
		if err != nil {
			return tail{}, err
		}
		room.Title = cmp.Or(room.Title, TitleFrom(message.Content))
		return tail{index: last.index + 2}, w.Put(member.History, last.index+1, message)
	})
}

// Retry implements Service.
func (h *Host) Retry(ctx context.Context, id string, audience Audience) (Asked, error) {
	return h.ask(ctx, id, audience, func(w Writer, _ *Room, member *Member) (tail, error) {
		last, err := idle(w, member)
		switch {
		case last.Role == core.RoleUser: // an imported history may end so
			return tail{index: last.index + 1}, err
		case len(audience.Models) == 0 && (last.Status == Done || last.Status == Streaming):
			return tail{}, nil
		case last.Role == core.RoleSystem && last.index > 0:
			return tail{index: last.index + 1}, err
		}
		return last, err
	})
}

// ask starts a turn for each member of the audience. prepare readies a member's history, and says
// at which index the answer goes, below 1 if there is to be none, and which answer is there now, if any.
func (h *Host) ask(ctx context.Context, id string, audience Audience, prepare func(Writer, *Room, *Member) (tail, error)) (asked Asked, err error) {
	if slices.ContainsFunc(audience.Policies, func(policy core.Policy) bool { return !slices.Contains(core.Policies(), policy) }) {
		return asked, invalid("policies", "Each of policies must be one of: %s.", core.Join(core.Policies(), ", "))
	}
	if err := audience.check(); err != nil {
		return asked, err
	}
	audience.Confirm = audience.Confirm && !h.localOnly(audience.Policies)
	var turns []*turn
	err = h.amend(ctx, id, func(w Writer, room *Room) error {
		members, err := room.chosen(audience.Models...)
		if err != nil {
			return err
		}
		for _, member := range members {
			if member.LeftOut && len(audience.Models) == 0 {
				continue
			}
			place, err := prepare(w, room, member)
			if err != nil {
				return err
			}
			if place.index < 1 {
				continue
			}
			t := newTurn(h, id, *member, place, audience)
			if err := w.Put(member.History, t.index, t.saved); err != nil {
				return err
			}
			turns, asked.Answers = append(turns, t), append(asked.Answers, Place{member.Model, t.index})
		}
		if len(turns) == 0 {
			return invalid("models", "No member has a message to answer, apart from any that are left out.")
		}
		return nil
	})
	if err != nil {
		return Asked{}, err
	}
	h.start(turns)
	return asked, nil
}

// Stop implements Service.
func (h *Host) Stop(ctx context.Context, id string, choice Choice) error {
	if err := choice.check(); err != nil {
		return err
	}
	var members []*Member
	err := h.store.View(ctx, func(r Reader) error {
		room, err := find(r, id)
		if err == nil {
			members, err = room.chosen(choice.Models...)
		}
		return err
	})
	if err != nil {
		return err
	}
	stopped := errStopped()
	ours := slices.DeleteFunc(h.running(), func(t *turn) bool {
		return t.room != id || !slices.ContainsFunc(members, func(m *Member) bool { return m.Model == t.member.Model })
	})
	stop(ctx, ours, stopped)

	// What still streams is another process's, or has yet to start. Either gives up once it finds this.
	return h.amend(ctx, id, func(w Writer, room *Room) error {
		members, err := room.chosen(choice.Models...)
		for _, member := range members {
			last, err := tailOf(w, member.History)
			if last.Status == Streaming {
				last.Status, last.Problem = Interrupted, &Problem{Code: stopped.Code, Message: stopped.Message}
				_, err = w.Update(member.History, last.index, last.Message)
			}
			if err != nil {
				return err
			}
		}
		return err
	})
}
