package rooms

import (
	"context"
	"slices"

	"signalbox/core"
)

// Copy implements Service.
func (h *Host) Copy(ctx context.Context, id string, order Copy) error {
	if order.From == order.To {
		return invalid("to", "A copy needs two different models, in from and to.")
	}
	if err := h.engine.AwaitReady(ctx); err != nil {
		return err
	}
	mayLeave := h.mayLeave(order.To)
	return h.amend(ctx, id, func(w Writer, room *Room) error {
		if _, err := room.chosen(order.From); err != nil {
			return err
		}
		target, err := room.admit(w, order.To)
		if err != nil {
			return err
		}
		source := room.Member(order.From)
		for _, member := range []*Member{source, target} {
			if _, err := idle(w, member); err != nil {
				return err
			}
		}
		messages, err := w.Messages(source.History, 0)
		if err != nil {
			return err
		}
		if mayLeave && !order.Confirm && !hasLeft(messages) {
			return core.Errorf(CodeConfirm, `%s may run remotely, and would be sent the history of %s, which has stayed local. To go ahead, add "confirm": true.`,
				quoted(order.To), quoted(order.From)).In("confirm")
		}
		target.Replaced = target.History
		target.History, err = newHistory(w, messages)
		return err
	})
}

// mayLeave reports whether the name could lead to a remote model, under this policy or a later one.
func (h *Host) mayLeave(model string) bool {
	candidates := h.engine.Plan(&core.Needs{Model: model}).Candidates
	if len(candidates) == 0 { // a remote provider that has not been asked may yet have it
		return core.HasCloudSuffix(model) || slices.ContainsFunc(h.engine.Providers(), func(p core.Provider) bool { return p.Locality != core.Local })
	}
	return slices.ContainsFunc(candidates, func(c core.Candidate) bool { return c.Locality != core.Local })
}

// hasLeft reports whether a remote model has been sent the whole history already.
func hasLeft(messages []Message) bool {
	if len(messages) == 0 {
		return true
	}
	last := messages[len(messages)-1]
	return last.Status == Done && last.Omitted == 0 && last.ServedBy != nil && last.ServedBy.Locality == core.Remote
}

// Undo implements Service.
func (h *Host) Undo(ctx context.Context, id string, order Undo) error {
	return h.amend(ctx, id, func(w Writer, room *Room) error {
		if _, err := room.chosen(order.Model); err != nil {
			return err
		}
		member := room.Member(order.Model)
		if member.Replaced == 0 {
			return invalid("model", "No history has been copied to %s, so there is nothing to undo.", quoted(order.Model))
		}
		_, err := idle(w, member)
		member.History, member.Replaced = member.Replaced, member.History
		return err
	})
}
