package rooms

// EventType says what an Event tells of.
type EventType string

// The types of event.
const (
	// EventRoom holds the whole room. It comes first, and again when the title, the members or a whole history change.
	EventRoom EventType = "room"
	// EventMessage holds the message that is now at a place.
	EventMessage EventType = "message"
	// EventDelta continues the message at a place.
	EventDelta EventType = "delta"
	// EventError ends a stream, as when its room is deleted.
	EventError EventType = "error"
)

// An Event is one change to a room.
type Event struct {
	Type EventType `json:"type"`
	Room *Room     `json:"room,omitempty"`
	*Place
	Message   *Message `json:"message,omitempty"`
	Content   string   `json:"content,omitempty"`
	Reasoning string   `json:"reasoning,omitempty"`
	Problem   *Problem `json:"error,omitempty"`
}

// Apply brings the room up to date with the next event of its Watch.
func (r *Room) Apply(event Event) {
	if event.Room != nil {
		*r = *event.Room
	}
	if event.Place == nil {
		return
	}
	switch member := r.Member(event.Model); {
	case member == nil || event.Index < 0 || event.Index > len(member.Messages):
	case event.Message != nil:
		member.Messages = append(member.Messages[:event.Index], *event.Message)
	case event.Index < len(member.Messages):
		member.Messages[event.Index].Content += event.Content
		member.Messages[event.Index].Reasoning += event.Reasoning
	}
}
