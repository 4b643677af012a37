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
	return h.ask(ctx, id, prompt.Audience, func(w Writer, room *Room, member *Member) (int, error) {
		last, err := idle(w, member)
		if err != nil {
			return 0, err
		}
		room.Title = cmp.Or(room.Title, TitleFrom(message.Content))
		return last.index + 2, w.Put(member.History, last.index+1, message)
	})
}

// Retry implements Service.
func (h *Host) Retry(ctx context.Context, id string, audience Audience) (Asked, error) {
	return h.ask(ctx, id, audience, func(w Writer, _ *Room, member *Member) (int, error) {
		last, err := idle(w, member)
		switch {
		case last.Role == core.RoleUser: // an imported history may end so
			return last.index + 1, err
		case len(audience.Models) == 0 && (last.Status == Done || last.Status == Streaming):
			return 0, nil
		}
		return last.index, err
	})
}

// ask starts a turn for each member of the audience. prepare readies a member's
// history, and says at which index the answer goes; below 1 if there is to be none.
func (h *Host) ask(ctx context.Context, id string, audience Audience, prepare func(Writer, *Room, *Member) (int, error)) (asked Asked, err error) {
	if slices.ContainsFunc(audience.Policies, func(policy core.Policy) bool { return !slices.Contains(core.Policies(), policy) }) {
		return asked, invalid("policies", "Each of policies must be one of: %s.", core.Join(core.Policies(), ", "))
	}
	if audience.Models != nil && len(audience.Models) == 0 { // a filter that has left nobody must not mean everybody
		return asked, invalid("models", "models is empty. Name a member, or leave it out to mean all.")
	}
	var turns []*turn
	err = h.amend(ctx, id, func(w Writer, room *Room) error {
		members, err := room.chosen(audience.Models...)
		if err != nil {
			return err
		}
		for _, member := range members {
			index, err := prepare(w, room, member)
			if err != nil {
				return err
			}
			if index < 1 {
				continue
			}
			t := newTurn(h, id, *member, index, audience.Policies)
			if err := w.Put(member.History, index, t.answer); err != nil {
				return err
			}
			turns, asked.Answers = append(turns, t), append(asked.Answers, Place{member.Model, index})
		}
		if len(turns) == 0 {
			return invalid("models", "No member has a message to answer.")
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
	stopped := core.Errorf(core.CodeCancelled, "The answer was stopped.")
	ours := slices.DeleteFunc(h.running(), func(t *turn) bool {
		return t.room != id || len(choice.Models) > 0 && !slices.Contains(choice.Models, t.member.Model)
	})
	stop(ctx, ours, stopped)

	// What still streams is another process's, which gives up once it finds this.
	return h.amend(ctx, id, func(w Writer, room *Room) error {
		members, err := room.chosen(choice.Models...)
		for _, member := range members {
			last, err := tailOf(w, member.History)
			if last.Status == Streaming {
				last.Status, last.Problem = Interrupted, &Problem{stopped.Code, stopped.Message}
				_, err = w.Update(member.History, last.index, last.Message)
			}
			if err != nil {
				return err
			}
		}
		return err
	})
}
