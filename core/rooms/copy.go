package rooms

import (
	"context"

	"signalbox/core"
)

// Copy implements Service.
func (h *Host) Copy(ctx context.Context, id string, order Copy) error {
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
		if source == target {
			return invalid("to", "A copy needs two different models, in from and to.")
		}
		for _, member := range []*Member{source, target} {
			if _, err := idle(w, member); err != nil {
				return err
			}
		}
		messages, err := w.Messages(source.History, 0)
		if err != nil {
			return err
		}
		if mayLeave && !hasLeft(messages) {
			if !order.Confirm {
				return core.Errorf(CodeConfirm, `%s may run remotely, and would be sent the history of %s, which has stayed local. To go ahead, add "confirm": true.`,
					quoted(order.To), quoted(order.From)).In("confirm")
			}
			messages[len(messages)-1].Released = true
		}
		target.Replaced = target.History
		target.History, err = newHistory(w, messages)
		return err
	})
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
