package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"signalbox/core"
	"signalbox/core/rooms"
)

// open makes or finds the room.
func (q *question) open(ctx context.Context, service rooms.Service) (rooms.Room, error) {
	switch {
	case q.room != "":
		return findRoom(ctx, service, q.room)
	case len(q.models) == 0:
		return service.Create(ctx, rooms.Plan{Models: []string{core.Auto}})
	default:
		return service.Create(ctx, rooms.Plan{Models: q.models})
	}
}

// seat gives the models that are asked their settings, and adds those that are new to the room.
func (q *question) seat(cmd *cobra.Command, service rooms.Service, room rooms.Room) (_ rooms.Room, added []string, _ error) {
	var edit rooms.Edit
	asked := q.models
	if len(asked) == 0 {
		asked = room.Included()
	}
	seated := room
	for _, model := range asked {
		change, isNew := rooms.MemberEdit{Model: model}, seated.Member(model) == nil
		if isNew {
			seated.Members = append(slices.Clip(seated.Members), rooms.Member{Model: model})
		}
		if isNew || q.room == "" {
			added = append(added, model)
		}
		if q.system != "" {
			change.System = &q.system
		}
		if cmd.Flags().Changed("window") {
			change.Options = new(seated.Member(model).Options)
			change.Options.Window = q.window
		}
		if isNew || change.System != nil || change.Options != nil {
			edit.Members = append(edit.Members, change)
		}
	}
	if len(edit.Members) == 0 {
		return room, added, nil
	}
	if err := service.Edit(cmd.Context(), room.ID, edit); err != nil {
		return room, added, err
	}
	return seated, added, nil
}

// A visit is what one ask has added to the rooms.
type visit struct {
	service       rooms.Service
	id            string
	added         []string // members
	made, discard bool
}

// tidy takes back the new members that were sent nothing or name no model, and a new room that has no others.
func (v visit) tidy(ctx context.Context, room rooms.Room) (kept bool, _ error) {
	mistakes := slices.DeleteFunc(v.added, func(model string) bool {
		member := room.Member(model)
		return member == nil || len(member.Messages) > 0 && member.Last().Obstacle().Code != core.CodeModelNotFound
	})
	switch {
	case v.discard, v.made && len(mistakes) > 0 && len(mistakes) == len(room.Members):
		return false, v.service.Delete(ctx, v.id)
	case len(mistakes) > 0 && len(mistakes) < len(room.Members):
		return true, v.service.Edit(ctx, v.id, rooms.Edit{Remove: mistakes})
	}
	return true, nil
}
