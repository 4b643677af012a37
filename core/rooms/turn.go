package rooms

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"signalbox/core"
	"signalbox/core/notify"
)

// clientName is what the decisions of a room's turns give as their client.
const clientName = "rooms"

// A turn is one member's answer while it is being written. It is the engine's Reply.
type turn struct {
	host     *Host
	room     string
	member   Member
	index    int
	policies []core.Policy
	id       string

	cancel context.CancelCauseFunc
	ended  chan struct{}
	whole  bool
	err    error // why it is not

	mu                 sync.Mutex
	answer             Message
	content, reasoning growingText
}

func newTurn(h *Host, room string, member Member, index int, policies []core.Policy) *turn {
	id := core.NewID("req_")
	return &turn{
		host: h, room: room, member: member, index: index, policies: policies, id: id, ended: make(chan struct{}),
		answer: Message{Role: core.RoleAssistant, Status: Streaming, Time: now(), RequestID: id},
	}
}

func (t *turn) run(ctx context.Context) {
	defer close(t.ended)
	defer t.cancel(nil)
	var history []Message
	t.err = t.host.store.View(ctx, func(r Reader) (err error) {
		history, err = r.Messages(t.member.History, 0)
		return err
	})
	if t.err == nil && len(history) > t.index { // else the member has been removed meanwhile
		request, omitted := t.member.request(history[:t.index])
		t.note(func(answer *Message) { answer.Omitted = omitted })
		// A second answer to the same question is asked for because it may differ.
		caller := core.Caller{RequestID: t.id, Arrived: time.Now(), Client: clientName, Policies: t.policies, NoCache: true, NoStore: true}
		t.host.engine.Chat(ctx, caller, request, t)
	}
	t.conclude(context.Cause(ctx), t.host.engine.Journal().Find(t.id))
	t.host.save()
}

// conclude settles the answer's status and figures. The decision is nil if nothing was asked.
func (t *turn) conclude(cancelled error, d *core.Decision) {
	t.note(func(answer *Message) {
		t.content.settle()
		t.reasoning.settle()
		if d != nil {
			answer.ServedBy, answer.Ignored, answer.Finish, answer.Usage = d.Selected, d.Ignored, d.Finish, d.Usage
			answer.CostUSD, answer.FirstTokenMS, answer.TokensPerSecond = d.CostUSD, d.Timing.FirstTokenMS, d.Timing.TokensPerSecond
		}
		if answer.Status = Done; t.whole {
			return
		}
		err := cmp.Or(cancelled, t.err, errors.New("the member has left the room"))
		problem, told := errors.AsType[*core.Error](err)
		if !told {
			problem = core.Errorf(core.CodeInternal, "The history could not be read: %s.", err)
		}
		answer.Status, answer.Problem = Failed, &Problem{problem.Code, problem.Message}
		switch problem.Code {
		case core.CodeCancelled, core.CodeShuttingDown:
			answer.Status = Interrupted
		case core.CodeContextExceeded:
			answer.Problem.Message += " Nothing was cut. To send only the recent messages, give this member a window."
		default:
		}
	})
}

// note changes the answer, and tells those who wait for it.
func (t *turn) note(change func(*Message)) {
	t.mu.Lock()
	change(&t.answer)
	t.mu.Unlock()
	_ = t.Flush()
}

func (t *turn) soFar() Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	answer := t.answer
	answer.Content, answer.Reasoning = t.content.plain.String(), t.reasoning.plain.String()
	return answer
}

func (t *turn) Begin(d *core.Decision) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answer.ServedBy, t.answer.FirstTokenMS = new(*d.Selected), d.Timing.FirstTokenMS
}

func (t *turn) Write(event core.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event.Kind {
	case core.EventText, core.EventRefusal:
		t.content.add(event.Data)
	case core.EventReasoning:
		t.reasoning.add(event.Data)
	default: // a room offers no tools
	}
	if t.content.plain.Len()+t.reasoning.plain.Len() > MaxText {
		t.cancel(core.Errorf(core.CodeTooLarge, "The answer was stopped at the limit of %d MiB.", MaxText>>20))
	}
}

func (t *turn) Flush() error {
	t.host.changed.Raise()
	notify.Poke(t.host.unsaved)
	return nil
}

func (t *turn) Whole(_ *core.Decision, answer *core.Answer, result core.Result) error {
	for event := range answer.Events() {
		t.Write(event)
	}
	return t.End(result)
}

func (t *turn) End(core.Result) error {
	t.whole = true
	return nil
}

func (t *turn) Fail(_ *core.Decision, problem *core.Error) { t.err = problem }
func (*turn) Status() int                                  { return 0 }

// A growingText decodes an answer's pieces as they come.
type growingText struct {
	plain strings.Builder
	held  core.Text
}

// halfAPair is an escape that means nothing without the next one, which a provider may send in the next frame.
var halfAPair = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}$`)

func (g *growingText) add(piece core.Text) {
	g.held = append(g.held, piece...)
	if !halfAPair.Match(g.held[max(len(g.held)-len(`\ud800`), 0):]) {
		g.settle()
	}
}

func (g *growingText) settle() {
	g.plain.WriteString(strings.ToValidUTF8(g.held.String(), "\ufffd"))
	g.held = g.held[:0]
}
